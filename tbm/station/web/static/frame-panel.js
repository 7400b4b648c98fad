// One frame with its image, audit trail and decision buttons. The live page and the frame page share it.

import { requestJson, sendRequest, sleep } from "./api.js";
import { sendDecision } from "./decisions.js";
import { addPointerAction, createBadge, createElement, getElement, showMessage, shrinkTextToFit } from "./dom.js";
import { formatEvent, formatReasons, formatTime, formatTitle, joinText } from "./format.js";
import { LabelDraft } from "./label-draft.js";
import { LabelEditor } from "./label-editor.js";

// A frame must be on screen for this long before it accepts a decision. An earlier attempt restarts the delay, so a
// burst of taps decides one frame.
const DECISION_DELAY_MS = 700;
const RETRY_INTERVAL_MS = 1000;
// Function keys, because a name or a barcode that is typed outside a text field must not decide anything.
const DECISIONS = {
  reject: { key: "F2", verdict: "NOK", message: "Rejected" },
  dismiss: { key: "F8", verdict: "OK", message: "Dismissed" },
  accept: { key: "F9", verdict: "OK", message: "Accepted" },
};

export class FramePanel {
  recordId = null;
  /** Called with the record and its new revision after a stored decision. It must show or hide a frame. */
  onDecided = (record) => this.show(record.id);

  #viewer = new TbmViewer(getElement("viewer"));
  #editor = new LabelEditor(this.#viewer);
  #details = null;
  #draft = null;
  #loadController = new AbortController();
  #delayTimer = 0;
  /** "loading", "delayed", "ready" or "saving". Only "ready" accepts a decision. */
  #state = "loading";

  constructor() {
    for (const name of Object.keys(DECISIONS)) addPointerAction(getElement(name), () => this.#decide(name));
    addPointerAction(getElement("reopen"), () => this.#save(null, "Reopened"));
    getElement("fit").onclick = () => this.#viewer.fit();
    getElement("zoom-in").onclick = () => this.#viewer.zoomBy(2);
    getElement("zoom-out").onclick = () => this.#viewer.zoomBy(0.5);
    for (const id of ["show-marks", "show-heat-map"]) getElement(id).onchange = () => this.#updateLayers();
    document.addEventListener("keydown", (event) => this.#handleKey(event));
  }

  get isSaving() {
    return this.#state === "saving";
  }

  /** Shows the record `recordId`, or nothing if it is null. */
  async show(recordId) {
    this.#loadController.abort();
    this.#loadController = new AbortController();
    const { signal } = this.#loadController;
    this.recordId = recordId;
    this.#details = null;
    this.#editor.imageSize = null;
    this.#setState("loading");
    this.#viewer.setImage(null);
    this.#viewer.overlay.replaceChildren();
    for (const id of ["frame-text", "marks", "image-notice"]) getElement(id).replaceChildren();
    getElement("frame").hidden = recordId === null;
    while (recordId !== null && !signal.aborted) {
      try {
        return await this.#load(recordId, signal);
      } catch (error) {
        if (!signal.aborted) getElement("image-notice").textContent = `Cannot load the frame: ${error.message}`;
        if (error.status < 500) return;
        await sleep(RETRY_INTERVAL_MS);
      }
    }
  }

  async #load(recordId, signal) {
    const details = await requestJson(`/api/results/${recordId}/details`);
    signal.throwIfAborted();
    this.#details = details;
    this.#draft = new LabelDraft(details);
    this.#renderDetails();
    this.#editor.load(details, this.#draft);
    const notice = details.has_image ? await this.#loadImage(signal) : "The image is not kept: decide from the part itself.";
    signal.throwIfAborted();
    getElement("image-notice").textContent = notice;
    this.#updateLayers();
    this.#startDelay();
  }

  /** Returns the reason why the image cannot be shown, or "". */
  async #loadImage(signal) {
    let blob;
    try {
      blob = await (await sendRequest(`/api/results/${this.recordId}/image.bmp`, { signal })).blob();
    } catch (error) {
      if (error.status === 404) return `No image: ${error.message}`;
      throw error;
    }
    const image = Object.assign(new Image(), { src: URL.createObjectURL(blob) });
    try {
      await new Promise((onload, onerror) => Object.assign(image, { onload, onerror }));
      signal.throwIfAborted();
      const isShown = await this.#viewer.setImage(image.src, image.naturalWidth, image.naturalHeight);
      signal.throwIfAborted();
      if (!isShown) return "No image: the browser cannot display a frame of this size.";
      this.#editor.imageSize = [image.naturalWidth, image.naturalHeight];
      this.#editor.stepMark(0);
      return "";
    } finally {
      URL.revokeObjectURL(image.src);
    }
  }

  #renderDetails() {
    const { record, events, part, has_image, has_heat_map, export_problem } = this.#details;
    const title = createElement("a", { id: "frame-name", href: `/part?id=${part?.id}` }, formatTitle(record));
    const download = has_image ? createElement("a", { href: `/api/results/${record.id}/frame` }, "Download") : null;
    const decision = joinText(events.length && formatEvent(events.at(-1)), export_problem && `Not exported: ${export_problem}`);
    getElement("frame-text").replaceChildren(
      createElement("p", {}, createBadge(record.verdict), " ", title, ` · ${formatTime(record.time)} `, download),
      createElement("p", { id: "frame-reasons" }, formatReasons(record)),
      createElement("p", { id: "frame-decision" }, decision),
    );
    getElement("reopen").hidden = !record.review;
    getElement("heat-map-option").hidden = !has_heat_map;
    getElement("draw").disabled = !has_image;
    for (const id of ["dismiss", "accept"]) getElement(id).disabled = record.verdict === "ERROR";
    shrinkTextToFit(getElement("frame-text"));
  }

  #updateLayers() {
    const isHeatMapShown = this.#details?.has_heat_map && getElement("show-heat-map").checked;
    this.#viewer.setHeatMap(isHeatMapShown ? `${location.origin}/api/results/${this.recordId}/heat-map.png` : null);
    this.#viewer.overlay.classList.toggle("marks-hidden", !getElement("show-marks").checked);
  }

  #setState(state) {
    clearTimeout(this.#delayTimer);
    this.#state = state;
    getElement("frame").dataset.state = state;
    getElement("mark-tools").inert = state === "loading" || state === "saving";
  }

  #startDelay() {
    this.#setState("delayed");
    this.#delayTimer = setTimeout(() => this.#setState("ready"), DECISION_DELAY_MS);
  }

  #decide(name) {
    if (!this.#details || getElement(name).disabled) return;
    const { verdict, message } = DECISIONS[name];
    const { dismissed, relabelled, added, marks } = this.#draft;
    if (name === "dismiss") {
      if (added.length) return showMessage("Remove the drawn defects before dismissing the frame as clean.", true);
      return this.#save({ verdict, dismissed: [...this.#details.record.defects.keys()] }, message);
    }
    const unnamedIndex = marks.findIndex((mark) => !mark.label);
    if (unnamedIndex >= 0) return showMessage(`Give mark ${unnamedIndex + 1} a class first.`, true);
    this.#save({ verdict, dismissed, relabelled, added }, message);
  }

  async #save(decision, message) {
    if (this.#state === "delayed") this.#startDelay();
    if (this.#state !== "ready") return;
    this.#setState("saving");
    const { record, revision } = this.#details;
    try {
      await sendDecision(record.id, revision, decision);
    } catch (error) {
      showMessage(`${error.status === 409 ? "Conflict, not saved" : "Not saved"}: ${error.message}`, true);
      return this.show(record.id);
    }
    showMessage(`${message}: ${formatTitle(record)}`);
    document.activeElement.blur();
    this.#setState("loading");
    if (decision) this.onDecided(record, revision + 1);
    else this.show(record.id);
  }

  #handleKey(event) {
    if (!this.#details || event.ctrlKey || event.metaKey || event.altKey) return;
    const actions = { F4: () => this.isSaving || this.#editor.toggleMark() };
    for (const [name, { key }] of Object.entries(DECISIONS)) actions[key] = () => this.#decide(name);
    if (!event.target.matches("input")) {
      actions.ArrowLeft = () => this.#editor.stepMark(-1);
      actions.ArrowRight = () => this.#editor.stepMark(1);
    }
    if (!Object.hasOwn(actions, event.key)) return;
    event.preventDefault();
    if (!event.repeat) actions[event.key]();
  }
}
