/** The modal dialog that shows one frame record (see frame_records.py) in a TbmViewer. Text is never parsed as HTML. */

function createElement(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter(Boolean));
  return element;
}

function createSvgElement(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

/** Returns the SVG elements of a frame's contours and boxes. A box is padded by `padding` frame pixels. */
function createAnnotations(frame, padding, hasText) {
  const elements = [];
  for (const { name, path, colour, origin } of frame.contours) {
    elements.push(createSvgElement("path", { d: path, stroke: colour, class: "contour" }));
    if (hasText) elements.push(createSvgElement("text", { x: origin[0], y: origin[1], fill: colour }, name));
  }
  for (const { boxes, colour, title } of frame.shapes) {
    for (const [x0, y0, x1, y1] of boxes) {
      const position = { x: x0 - padding, y: y0 - padding };
      const size = { width: x1 - x0 + 2 * padding, height: y1 - y0 + 2 * padding };
      elements.push(createSvgElement("rect", { ...position, ...size, stroke: colour }));
      if (hasText) elements.push(createSvgElement("text", { ...position, dy: "-.4em", fill: colour }, title));
    }
  }
  return elements;
}

function createBadge(item) {
  return item.badge && createElement("span", { className: `badge ${item.tone}` }, item.badge);
}

class FrameDialog {
  #dialog = document.querySelector("#frame-dialog");
  #items = [];
  #index = 0;
  #loadCount = 0;

  constructor() {
    const container = this.#find(".viewer");
    this.viewer = new TbmViewer(container);
    container.addEventListener("viewchange", () => {
      this.#find(".zoom").textContent = `${Math.round(100 * this.viewer.scale)}%`;
    });
    const actions = {
      previous: () => this.open(this.#items, this.#index - 1),
      next: () => this.open(this.#items, this.#index + 1),
      fit: () => this.viewer.fit(),
      actual: () => this.viewer.zoomBy(1 / this.viewer.scale),
      annotations: () => this.#updateLayers(),
      "heat-map": () => this.#updateLayers(),
      close: () => this.#dialog.close(),
    };
    for (const [name, action] of Object.entries(actions)) this.#find(`[name=${name}]`).onclick = action;
    this.#dialog.addEventListener("keydown", (event) => ({ p: actions.previous, n: actions.next })[event.key]?.());
  }

  /** Shows `items[index]`; the Previous and Next buttons step through `items`. */
  async open(items, index) {
    const item = items[index];
    if (!item) return;
    const { frame } = item;
    this.#items = items;
    this.#index = index;
    this.#find("h3").replaceChildren(createBadge(item) || "", ` ${frame.file}`);
    this.#find(".position").textContent = `${index + 1} of ${items.length}`;
    this.#find("[name=heat-map]").parentElement.hidden = !frame.heat_map;
    this.#find("aside").replaceChildren(
      ...[...item.lines, ...frame.lines].map((line) => createElement("p", {}, line)),
      ...frame.shapes.map((shape) => this.#createShapeButton(shape)),
    );
    this.viewer.overlay.replaceChildren(...createAnnotations(frame, 3, true));
    if (!this.#dialog.open) this.#dialog.showModal();
    this.#find(".viewer").focus();
    await this.#loadImage(frame, item.xyxy);
  }

  async #loadImage(frame, xyxy) {
    const loadCount = ++this.#loadCount;
    const status = this.#find(".status");
    status.textContent = "Loading…";
    for (const [url, message] of [
      [frame.image, `${frame.wh.join("×")} px`],
      [frame.preview, "Reduced copy: the full-resolution image is not available here."],
    ]) {
      const loading = this.viewer.setImage(url, ...frame.wh);
      if (xyxy) this.viewer.zoomTo(xyxy);
      this.#updateLayers();
      const isShown = await loading;
      if (loadCount !== this.#loadCount) return;
      if (isShown) return void (status.textContent = message);
    }
    status.textContent = "The image is not available here.";
  }

  #updateLayers() {
    const { frame } = this.#items[this.#index];
    this.viewer.overlay.style.display = this.#find("[name=annotations]").checked ? "" : "none";
    this.viewer.setHeatMap(this.#find("[name=heat-map]").checked ? frame.heat_map : null);
  }

  #createShapeButton(shape) {
    const swatch = createElement("span", { className: "swatch" });
    swatch.style.background = shape.colour;
    return createElement(
      "button",
      { className: "shape", onclick: () => this.viewer.zoomTo(shape.boxes[0]) },
      shape.crop && createElement("img", { src: shape.crop, alt: "" }),
      createElement("span", {}, swatch, createElement("b", {}, shape.title), `\n${shape.lines.join("\n")}`),
    );
  }

  #find(selector) {
    return this.#dialog.querySelector(selector);
  }
}
