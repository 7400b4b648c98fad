// Shows a frame's marks on the shared viewer, and edits a LabelDraft: dismiss, change the class, draw a box.

import { addPointerAction, createElement, createSvgElement, getElement } from "./dom.js";
import { formatDefect } from "./format.js";

const MIN_BOX_SIZE_PX = 2;
const MARKER_MARGIN_PX = 6;

const createRect = ([x0, y0, x1, y1], attributes) =>
  createSvgElement("rect", { x: x0, y: y0, width: x1 - x0, height: y1 - y0, ...attributes });

export class LabelEditor {
  #viewer;
  #details;
  #draft;
  #index = 0;
  #drag = null;
  /** The [width, height] of the displayed image, or null while there is none to draw on. */
  imageSize = null;

  constructor(viewer) {
    this.#viewer = viewer;
    addPointerAction(getElement("toggle-mark"), () => this.toggleMark());
    getElement("draw").onclick = () => this.#setDrawing(viewer.panEnabled);
    getElement("class-name").oninput = (event) => this.#setLabel(event.target.value.trim());
    getElement("viewer").addEventListener("pointerdown", (event) => this.#startBox(event));
    addEventListener("pointermove", (event) => this.#resizeBox(event));
    addEventListener("pointerup", (event) => this.#finishBox(event));
    addEventListener("pointercancel", () => this.#cancelBox());
  }

  load(details, draft) {
    this.#details = details;
    this.#draft = draft;
    this.#index = details.record.reasons[0]?.defects[0] ?? 0;
    this.#cancelBox();
    this.#setDrawing(false);
    this.#render();
  }

  selectMark(index) {
    const { marks } = this.#draft;
    if (!marks.length) return;
    this.#index = (index + marks.length) % marks.length;
    this.#render();
    this.#viewer.zoomTo(marks[this.#index].xyxy);
    getElement("marks").children[this.#index].scrollIntoView({ block: "nearest" });
  }

  stepMark(step) {
    this.selectMark(this.#index + step);
  }

  toggleMark() {
    if (!this.#draft.marks.length) return;
    this.#draft.toggleMark(this.#index);
    this.#index = Math.max(0, Math.min(this.#index, this.#draft.marks.length - 1));
    this.#render();
  }

  #setLabel(label) {
    this.#draft.setLabel(this.#index, label);
    this.#renderMarks();
  }

  #setDrawing(isDrawing) {
    this.#viewer.panEnabled = !isDrawing;
    getElement("draw").ariaPressed = isDrawing;
    getElement("viewer").classList.toggle("drawing", isDrawing);
  }

  #startBox(event) {
    if (!event.isPrimary) return this.#cancelBox(); // A second finger pans and zooms.
    if (this.#viewer.panEnabled || event.button !== 0 || !this.imageSize) return;
    this.#drag = { start: this.#viewer.toFramePoint(event), rect: createRect([0, 0, 0, 0], { class: "drawn" }) };
    this.#viewer.overlay.append(this.#drag.rect);
  }

  /** Returns the dragged box in integer frame pixels, clipped to the frame. */
  #computeBox(event) {
    const points = [this.#drag.start, this.#viewer.toFramePoint(event)];
    const [[x0, x1], [y0, y1]] = ["x", "y"].map((axis, axisIndex) =>
      points.map((point) => Math.round(Math.max(0, Math.min(point[axis], this.imageSize[axisIndex])))).sort((a, b) => a - b),
    );
    return [x0, y0, x1, y1];
  }

  #resizeBox(event) {
    if (!this.#drag) return;
    const rect = createRect(this.#computeBox(event), { class: "drawn" });
    this.#drag.rect.replaceWith(rect);
    this.#drag.rect = rect;
  }

  #finishBox(event) {
    if (!this.#drag) return;
    const xyxy = this.#computeBox(event);
    this.#cancelBox();
    if (Math.min(xyxy[2] - xyxy[0], xyxy[3] - xyxy[1]) < MIN_BOX_SIZE_PX) return;
    this.#index = this.#draft.addBox(xyxy, this.#draft.added.at(-1)?.label ?? "");
    this.#setDrawing(false);
    this.#render();
    getElement("marks").lastChild.scrollIntoView({ block: "nearest" });
    getElement("class-name").focus();
    getElement("class-name").select();
  }

  #cancelBox() {
    this.#drag?.rect.remove();
    this.#drag = null;
  }

  #render() {
    const mark = this.#draft.marks[this.#index];
    Object.assign(getElement("class-name"), { value: mark?.label ?? "", disabled: !mark });
    getElement("toggle-mark").disabled = !mark;
    getElement("toggle-mark-text").textContent = mark?.isDrawn ? "Remove" : mark?.isDismissed ? "Real mark" : "False mark";
    getElement("classes").replaceChildren(...this.#details.classes.map((value) => createElement("option", { value })));
    this.#renderMarks();
  }

  #renderMarks() {
    const items = [];
    const shapes = [];
    for (const [index, mark] of this.#draft.marks.entries()) {
      const states = { selected: index === this.#index, dismissed: mark.isDismissed, cause: mark.isCause, drawn: mark.isDrawn };
      const attributes = { class: Object.keys(states).filter((name) => states[name]).join(" ") };
      const title = createElement("b", {}, `${index + 1}. ${mark.label || "(no class)"}${mark.isDismissed ? " (false)" : ""}`);
      items.push(createElement("li", attributes, title, createElement("span", { class: "muted" }, formatDefect(mark))));
      // The marker's stroke has a constant screen width, so a defect of a few pixels stays visible in the whole frame.
      const markerBox = mark.xyxy.map((value, side) => value + (side < 2 ? -MARKER_MARGIN_PX : MARKER_MARGIN_PX));
      const polygons = (this.#details.outlines[index] ?? []).map((points) => createSvgElement("polygon", { points }));
      const outline = polygons.length ? polygons : [createRect(mark.xyxy)];
      const number = createSvgElement("text", { x: markerBox[2], y: markerBox[1] }, index + 1);
      shapes.push(createSvgElement("g", attributes, ...outline, createRect(markerBox, { class: "marker" }), number));
      items.at(-1).onclick = () => this.selectMark(index);
      shapes.at(-1).onclick = () => this.#viewer.panEnabled && this.selectMark(index);
    }
    getElement("marks").replaceChildren(...items);
    this.#viewer.overlay.replaceChildren(...shapes);
  }
}
