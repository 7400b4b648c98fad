// The trends page. The period is in the address, and defaults to the last 24 hours.

import { readFormQuery, requestJson } from "./api.js";
import { createDefectMap, createHourBars, createParetoRows, sumValues } from "./charts.js";
import { createElement, createRow, getElement, showError } from "./dom.js";
import { formatPercent, formatTime } from "./format.js";

const DAY_MS = 86_400_000;
const DECISION_ROWS = {
  decided: "Parts with a decision",
  overruled: "The model was overruled",
  "NOK OK": "A NOK frame was passed",
  "OK NOK": "An OK frame was rejected (escape)",
  "REVIEW OK": "A REVIEW frame was passed",
  "REVIEW NOK": "A REVIEW frame was rejected",
};
const form = getElement("period");

/** Returns the local time `dayCount` days ago in the format of a datetime-local input. */
function formatStart(dayCount) {
  const date = new Date(Date.now() - dayCount * DAY_MS);
  return new Date(date - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}

function createShiftRow({ start, counts }) {
  const total = sumValues(Object.values(counts));
  const failureCounts = [counts.NOK, counts.REVIEW, counts.ERROR].map((count) => count.toLocaleString());
  return createRow(formatTime(start, "short"), total.toLocaleString(), formatPercent(counts.OK, total), ...failureCounts);
}

async function loadTrends(period) {
  const { counts, hours, shifts, rules, classes, decisions, maps } = await requestJson(`/api/trends?${period}`);
  const total = sumValues(Object.values(counts));
  const tiles = Object.entries({ Parts: total, Yield: formatPercent(counts.OK, total), ...counts });
  const createLinkBuilder = (field) => (name) => `/history?${period}&${new URLSearchParams({ [field]: name })}`;
  const sections = {
    totals: tiles.map(([name, value]) => createElement("p", { class: `tile ${name}` }, createElement("b", {}, value.toLocaleString()), name)),
    hours: createHourBars(hours),
    shifts: shifts.toReversed().map(createShiftRow),
    decisions: Object.entries(DECISION_ROWS).map(([key, text]) =>
      createRow(text, (decisions[key] ?? 0).toLocaleString(), formatPercent(decisions[key] ?? 0, decisions.decided)),
    ),
    rules: createParetoRows(rules, createLinkBuilder("rule")),
    classes: createParetoRows(classes, createLinkBuilder("label")),
    maps: maps.map(createDefectMap),
  };
  for (const [id, children] of Object.entries(sections)) getElement(id).replaceChildren(...children);
}

const query = new URLSearchParams(location.search);
form.elements.since.value = query.get("since") ?? formatStart(1);
form.elements.until.value = query.get("until") ?? "";
form.onsubmit = (event) => {
  event.preventDefault();
  location.search = readFormQuery(form);
};
for (const button of form.querySelectorAll("[data-days]")) {
  button.onclick = () => (location.search = new URLSearchParams({ since: formatStart(button.dataset.days) }));
}
getElement("parts-csv").href = `/api/history.csv?${readFormQuery(form)}`;
loadTrends(readFormQuery(form)).catch(showError);
