// The page of one part: its views, reasons and decisions.

import { requestJson } from "./api.js";
import { createBadge, createElement, getElement, showError } from "./dom.js";
import { formatEvent, formatReasons, formatTime, joinText } from "./format.js";

function createViewCard(record) {
  const image = record.has_image
    ? createElement("img", { src: `/api/results/${record.id}/overview.jpg`, loading: "lazy", alt: "Open the frame" })
    : "The image is not kept. Open the record";
  return createElement(
    "section",
    { class: "card" },
    createElement("h2", {}, createBadge(record.verdict), " ", record.view ?? record.file),
    createElement("p", {}, formatReasons(record)),
    createElement("a", { href: `/frame?id=${record.id}` }, image),
    createElement("p", { class: "muted" }, joinText(formatTime(record.time), record.file, record.model_id, record.recipe)),
    createElement("ol", { class: "events" }, ...record.events.map((event) => createElement("li", {}, formatEvent(event)))),
  );
}

async function loadPart() {
  const entry = await requestJson(`/api/history/${Number(new URLSearchParams(location.search).get("id"))}`);
  getElement("part-title").append(createBadge(entry.verdict), " ", entry.name);
  const awaitedViews = entry.missing.length && `awaiting ${entry.missing.join(", ")}`;
  getElement("part-summary").textContent = joinText(formatTime(entry.time), entry.error ?? awaitedViews);
  getElement("views").append(...entry.frames.map(createViewCard));
}

loadPart().catch(showError);
