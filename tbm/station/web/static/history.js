// The history page. The filters are in the address, so a search can be bookmarked and returned to.

import { readFormQuery, requestJson } from "./api.js";
import { createBadge, createElement, createRow, getElement, showError } from "./dom.js";
import { formatEvent, formatTime, joinText, listCauses } from "./format.js";

const PAGE_SIZE = 50;
const form = getElement("filters");
const query = new URLSearchParams(location.search);

function createEntryRow({ id, time, name, verdict, error, frames }) {
  const reviewedFrames = frames.filter((record) => record.review);
  const decisions = reviewedFrames.map(({ view, review }) => joinText(view, formatEvent({ ...review, review })));
  const link = createElement("a", { href: `/part?id=${id}` }, name);
  return createRow(formatTime(time), link, createBadge(verdict), listCauses(frames, error).join("\n"), decisions.join("\n"));
}

async function loadEntries(before) {
  getElement("more").hidden = true;
  const entries = await requestJson(`/api/history?${query}&limit=${PAGE_SIZE}${before ? `&before=${before}` : ""}`);
  getElement("entries").append(...entries.map(createEntryRow));
  getElement("no-entries").hidden = getElement("entries").hasChildNodes();
  getElement("more").hidden = entries.length < PAGE_SIZE;
  getElement("more").onclick = () => loadEntries(entries.at(-1).id).catch(showError);
}

async function loadFilterOptions() {
  for (const [field, names] of Object.entries(await requestJson("/api/history/filters"))) {
    const selected = query.get(field);
    const options = [...new Set([...names, selected])].filter(Boolean).map((name) => new Option(name, name, false, name === selected));
    form.elements[field].append(...options);
  }
}

for (const field of ["text", "since", "until", "verdict"]) form.elements[field].value = query.get(field) ?? "";
form.onsubmit = (event) => {
  event.preventDefault();
  location.search = readFormQuery(form);
};
getElement("parts-csv").href = `/api/history.csv?${query}`;
Promise.all([loadEntries(), loadFilterOptions()]).catch(showError);
