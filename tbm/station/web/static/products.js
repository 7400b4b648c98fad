// The products page: drift warnings, the active version, switching and rollback.

import { requestJson } from "./api.js";
import { addPointerAction, createElement, createRow, getElement, renderOnChange, showError, showMessage } from "./dom.js";
import { formatProduct, joinText } from "./format.js";

const SWITCH_TIMEOUT_MS = 120_000;
let pendingPath = null;

function createSwitchButton(text, path) {
  const button = createElement("button", {}, text);
  addPointerAction(button, () => {
    pendingPath = path;
    getElement("confirmation-text").textContent = `${text}? Every new part is then inspected with that version.`;
    getElement("confirmation").showModal();
  });
  return button;
}

const renderProducts = renderOnChange(({ products, active, previous, shadow, error }) => {
  const versions = Object.entries({ Active: active, Previous: previous, Shadow: shadow }).filter(([, version]) => version);
  const rows = versions.map(([role, version]) => createRow(role, formatProduct(version), joinText(version.model_id, version.recipe)));
  getElement("versions").replaceChildren(...rows, ...(error ? [createRow("Last change failed", error, "")] : []));
  const buttons = products.map(({ number, name }) =>
    createSwitchButton(`Activate ${formatProduct({ product: number, name })}`, `/api/products/${number}/activate`),
  );
  if (previous) buttons.push(createSwitchButton(`Roll back to ${formatProduct(previous)}`, "/api/products/rollback"));
  getElement("product-actions").replaceChildren(...buttons);
});

const renderWarnings = renderOnChange((warnings) => {
  getElement("drift-warnings").replaceChildren(...(warnings.length ? warnings : ["None."]).map((text) => createElement("li", {}, text)));
});

async function switchProduct() {
  getElement("confirmation").close();
  showMessage("Switching…");
  const products = await requestJson(pendingPath, "POST", undefined, SWITCH_TIMEOUT_MS);
  renderProducts(products);
  showMessage(`Active: ${formatProduct(products.active)}`);
}

addPointerAction(getElement("confirm"), () => switchProduct().catch(showError));
getElement("cancel").onclick = () => getElement("confirmation").close();
addEventListener("stationstate", ({ detail }) => {
  renderProducts(detail.products);
  renderWarnings(detail.drift.warnings);
});
