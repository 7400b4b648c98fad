// The corrections page: the sampled OK frames, the decided frames, and the export for training.

import { requestJson } from "./api.js";
import { createBadge, createElement, createRow, getElement, showError } from "./dom.js";
import { formatEvent, formatTime, formatTitle } from "./format.js";

function showRecords(id, records) {
  const rows = records.map((record) => {
    const { review, doubt } = record;
    const link = createElement("a", { href: `/frame?id=${record.id}` }, formatTitle(record));
    const note = review ? formatEvent({ ...review, review }) : `doubt ${doubt.toFixed(2)}`;
    return createRow(createBadge(record.verdict), link, formatTime(record.time), note);
  });
  getElement(id).replaceChildren(...(rows.length ? rows : [createRow("None.")]));
}

async function loadCorrections() {
  const paths = ["/api/samples", "/api/results?review=done", "/api/reviewed", "/api/status"];
  const [samples, decided, { kept, exportable }, status] = await Promise.all(paths.map((path) => requestJson(path)));
  for (const [id, records] of Object.entries({ ...samples, decided })) showRecords(id, records);
  getElement("export").textContent = `Export ${exportable} labelled (LabelMe)`;
  if (kept) getElement("export").href = "/api/reviewed.zip";
  if (kept > exportable) {
    getElement("export-note").textContent = `Left out: ${kept - exportable} with a duplicate image or an unlabelled defect; see skipped.log in the export.`;
  }
  getElement("kept").textContent = `Kept: ${(status.kept_bytes / 1e9).toFixed(2)} of ${status.kept_limit / 1e9} GB.`;
}

loadCorrections().catch(showError);
