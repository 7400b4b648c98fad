// Shows the active product and the number of drift warnings in the navigation bar of every page.

import { requestJson, sleep } from "./api.js";
import { getElement } from "./dom.js";
import { formatProduct } from "./format.js";

const POLL_INTERVAL_MS = 2000;

/** Dispatches "stationstate" on the window after each poll, with the replies as its `detail`. */
async function pollState() {
  const [products, drift] = await Promise.all([requestJson("/api/products"), requestJson("/api/drift")]);
  getElement("product-link").textContent = products.is_switching ? "Switching product…" : formatProduct(products.active);
  const { warnings } = drift;
  const textContent = `${warnings.length} drift warning${warnings.length === 1 ? "" : "s"}`;
  Object.assign(getElement("drift-link"), { hidden: !warnings.length, textContent, title: warnings.join("\n") });
  dispatchEvent(new CustomEvent("stationstate", { detail: { products, drift } }));
}

async function runPollLoop() {
  for (;;) {
    await pollState().catch(() => (getElement("product-link").textContent = "Product unknown"));
    await sleep(POLL_INTERVAL_MS);
  }
}

runPollLoop();
