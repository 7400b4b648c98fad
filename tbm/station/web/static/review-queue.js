// The list of frames to review. Its rows move only on the operator's own action, never because a frame arrives.

import { requestJson } from "./api.js";
import { createBadge, createElement, getElement, showError } from "./dom.js";
import { formatDefectCounts, formatTime, formatTitle, joinText } from "./format.js";

const MAX_ROW_COUNT = 200;

export class ReviewQueue {
  #panel;
  #records = [];
  #awaitingRecords = [];
  #fetchCount = 0;

  constructor(panel) {
    this.#panel = panel;
    getElement("show-new").onclick = () => this.#showAwaiting();
  }

  /** Fetches the queue. Rows that have left it are dimmed, and new ones are counted on the "new" button. */
  async refresh() {
    const fetchIndex = ++this.#fetchCount;
    const records = await requestJson(`/api/results?review=awaiting&limit=${MAX_ROW_COUNT}`);
    if (fetchIndex !== this.#fetchCount) return;
    this.#awaitingRecords = records;
    if (this.#panel.recordId !== null) return this.#updateRows();
    this.#showAwaiting();
    this.select(records[0]?.id ?? null);
  }

  select(recordId) {
    if (this.#panel.isSaving) return;
    this.#panel.show(recordId);
    getElement("empty").hidden = recordId !== null;
    this.#updateRows();
  }

  step(step) {
    const index = this.#records.findIndex((record) => record.id === this.#panel.recordId) + step;
    if (!this.#records[index]) return;
    this.select(this.#records[index].id);
    getElement("queue").children[index].scrollIntoView({ block: "nearest" });
  }

  /** Removes the decided record `recordId`, and selects the next older one, or else the next newer one. */
  advance(recordId) {
    this.#awaitingRecords = this.#awaitingRecords.filter((record) => record.id !== recordId);
    this.#showAwaiting();
    this.select((this.#records.find((record) => record.id < recordId) ?? this.#records.at(-1))?.id ?? null);
    this.refresh().catch(showError);
  }

  /** Selects the record `recordId`, whose decision was withdrawn. */
  async restore(recordId) {
    this.select(recordId);
    await this.refresh();
    this.#showAwaiting();
  }

  #showAwaiting() {
    this.#records = this.#awaitingRecords;
    const rows = this.#records.map((record) => {
      const summary = createElement("span", { class: "muted" }, joinText(formatDefectCounts(record), formatTime(record.time)));
      const row = createElement("li", {}, createBadge(record.verdict), " ", createElement("b", {}, formatTitle(record)), summary);
      row.onclick = () => this.select(record.id);
      return row;
    });
    getElement("queue").replaceChildren(...rows);
    this.#updateRows();
  }

  #updateRows() {
    const [listedIds, awaitingIds] = [this.#records, this.#awaitingRecords].map((records) => new Set(records.map(({ id }) => id)));
    for (const [index, { id }] of this.#records.entries()) {
      getElement("queue").children[index].classList.toggle("selected", id === this.#panel.recordId);
      getElement("queue").children[index].classList.toggle("stale", !awaitingIds.has(id));
    }
    const newCount = awaitingIds.difference(listedIds).size;
    Object.assign(getElement("show-new"), { textContent: `${newCount} new`, disabled: !newCount });
  }
}
