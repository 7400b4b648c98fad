/**
 * Pan and zoom of one frame at full resolution, shared by the reports and the station's pages.
 *
 * This is a classic script, because a page opened from file:// cannot import modules. The frame is drawn to a canvas
 * of the container's size, so the cost of a pan does not depend on the frame's size. The container needs a height.
 *
 * Input: drag or arrow keys pan; wheel, pinch, + and - zoom; 0 fits; 1 shows 1:1; a double click toggles the two.
 * The container dispatches "viewchange" after each change, and "imageerror" if an image cannot be loaded.
 *
 *   const viewer = new TbmViewer(container);
 *   await viewer.setImage("frame.jpg", 2448, 2048);
 *   viewer.overlay.append(svgRectInFramePixels);
 *   viewer.zoomTo([100, 200, 130, 220]);
 */
class TbmViewer {
  static MAX_SCALE = 32;
  static MAX_ZOOM_TO_SCALE = 6;
  static KEY_ZOOM_FACTOR = 1.5;
  static KEY_PAN_PX = 80;
  static DRAG_THRESHOLD_PX = 4;

  /** An <svg> over the frame whose user units are frame pixels. */
  overlay = document.createElementNS("http://www.w3.org/2000/svg", "svg");
  /** If false, the primary button and one finger are left to the page; the middle button and two fingers still pan. */
  panEnabled = true;
  /** CSS pixels per frame pixel. Read-only; also the CSS property --frame-pixel (1 / scale) of `overlay`. */
  scale = 1;

  #container;
  #canvas = document.createElement("canvas");
  #width = 1;
  #height = 1;
  #left = 0;
  #top = 0;
  #centre = { x: 0, y: 0 };
  #isFitted = true;
  #isDragging = false;
  #layers = { frame: {}, heatMap: {} };
  #pointers = new Map();
  #animationFrame = 0;

  constructor(container) {
    this.#container = container;
    container.tabIndex = 0;
    Object.assign(container.style, { overflow: "hidden", touchAction: "none", userSelect: "none" });
    if (!["absolute", "fixed"].includes(getComputedStyle(container).position)) container.style.position = "relative";
    for (const element of [this.#canvas, this.overlay]) {
      Object.assign(element.style, { position: "absolute", inset: 0, width: "100%", height: "100%" });
    }
    container.prepend(this.#canvas, this.overlay);
    container.addEventListener("pointerdown", (event) => this.#handlePointerDown(event));
    container.addEventListener("wheel", (event) => this.#handleWheel(event), { passive: false });
    container.addEventListener("keydown", (event) => this.#handleKey(event));
    container.addEventListener("dblclick", (event) => this.#handleDoubleClick(event));
    // A drag that ends on a shape is not a click on that shape.
    container.addEventListener("click", (event) => this.#isDragging && event.stopPropagation(), true);
    addEventListener("pointermove", (event) => this.#handlePointerMove(event));
    for (const type of ["pointerup", "pointercancel"]) {
      addEventListener(type, (event) => this.#pointers.delete(event.pointerId));
    }
    new ResizeObserver(() => {
      if (this.#isFitted) this.fit();
      else this.#centreOn(this.#centre.x, this.#centre.y, this.scale);
    }).observe(container);
  }

  /**
   * Shows the image at `url` stretched over `width` x `height` frame pixels, fitted, and removes the heat map.
   * The previous image is cleared at once, as it is by a null `url`. Resolves to whether the image is shown.
   */
  setImage(url, width, height) {
    this.#width = width || 1;
    this.#height = height || 1;
    this.setHeatMap(null);
    this.fit();
    return this.#loadLayer("frame", url);
  }

  /** Blends the RGBA image at `url`, of any size, over the whole frame. A null `url` removes it. */
  setHeatMap(url) {
    return this.#loadLayer("heatMap", url);
  }

  /** Returns {x, y} in frame pixels for a mouse or pointer event. The point can lie outside the frame. */
  toFramePoint(event) {
    const bounds = this.#canvas.getBoundingClientRect();
    return {
      x: this.#left + (event.clientX - bounds.left) / this.scale,
      y: this.#top + (event.clientY - bounds.top) / this.scale,
    };
  }

  /** Shows the whole frame, and keeps it fitted when the container is resized. */
  fit() {
    this.#centreOn(this.#width / 2, this.#height / 2, this.#computeFitScale(), true);
  }

  /** Centres the box [x0, y0, x1, y1], in frame pixels, with a margin. */
  zoomTo([x0, y0, x1, y1]) {
    const { clientWidth, clientHeight } = this.#container;
    const scale = Math.min(clientWidth / (x1 - x0), clientHeight / (y1 - y0)) / 1.5;
    this.#centreOn((x0 + x1) / 2, (y0 + y1) / 2, Math.min(scale, TbmViewer.MAX_ZOOM_TO_SCALE));
  }

  /** Multiplies the scale by `factor`, keeping the frame point `anchor` (default: the view's centre) stationary. */
  zoomBy(factor, anchor = this.#centre) {
    const scale = this.#clampScale(this.scale * factor);
    this.#left = anchor.x - ((anchor.x - this.#left) * this.scale) / scale;
    this.#top = anchor.y - ((anchor.y - this.#top) * this.scale) / scale;
    this.scale = scale;
    this.#isFitted = false;
    this.#updateView();
  }

  /** Moves the frame by `dx`, `dy` CSS pixels. */
  panBy(dx, dy) {
    this.#left -= dx / this.scale;
    this.#top -= dy / this.scale;
    this.#updateView();
  }

  async #loadLayer(name, url) {
    this.#layers[name].bitmap?.close();
    const layer = {};
    this.#layers[name] = layer;
    this.#scheduleDraw();
    if (!url) return false;
    try {
      const image = new Image();
      await new Promise((onload, onerror) => Object.assign(image, { onload, onerror, src: url }));
      if (this.#layers[name] !== layer) return false;
      // An ImageBitmap stays decoded; the browser can evict a large <img> and decode it again on each draw.
      layer.bitmap = await createImageBitmap(image);
    } catch {
      if (this.#layers[name] === layer) this.#container.dispatchEvent(new CustomEvent("imageerror", { detail: url }));
      return false;
    }
    this.#scheduleDraw();
    return this.#layers[name] === layer;
  }

  #computeFitScale() {
    return Math.min(this.#container.clientWidth / this.#width, this.#container.clientHeight / this.#height) || 1;
  }

  #clampScale(scale) {
    return Math.max(Math.min(this.#computeFitScale(), 1), Math.min(scale, TbmViewer.MAX_SCALE));
  }

  #centreOn(x, y, scale, isFitted = false) {
    this.scale = this.#clampScale(scale);
    this.#left = x - this.#container.clientWidth / this.scale / 2;
    this.#top = y - this.#container.clientHeight / this.scale / 2;
    this.#isFitted = isFitted;
    this.#updateView();
  }

  /** Clamps the view to the frame (centred on an axis where the frame is smaller), then updates both layers. */
  #updateView() {
    const viewWidth = this.#container.clientWidth / this.scale;
    const viewHeight = this.#container.clientHeight / this.scale;
    const clampOffset = (offset, range) => (range < 0 ? range / 2 : Math.max(0, Math.min(offset, range)));
    this.#left = clampOffset(this.#left, this.#width - viewWidth);
    this.#top = clampOffset(this.#top, this.#height - viewHeight);
    this.#centre = { x: this.#left + viewWidth / 2, y: this.#top + viewHeight / 2 };
    this.overlay.setAttribute("viewBox", `${this.#left} ${this.#top} ${viewWidth} ${viewHeight}`);
    this.overlay.style.setProperty("--frame-pixel", 1 / this.scale);
    this.#scheduleDraw();
    this.#container.dispatchEvent(new CustomEvent("viewchange"));
  }

  #scheduleDraw() {
    this.#animationFrame ||= requestAnimationFrame(() => this.#drawLayers());
  }

  #drawLayers() {
    this.#animationFrame = 0;
    // Assigning the size also clears the canvas.
    this.#canvas.width = Math.round(this.#container.clientWidth * devicePixelRatio);
    this.#canvas.height = Math.round(this.#container.clientHeight * devicePixelRatio);
    const context = this.#canvas.getContext("2d");
    const scale = this.scale * devicePixelRatio;
    // An integer offset keeps 1:1 free of interpolation.
    context.setTransform(scale, 0, 0, scale, -Math.round(this.#left * scale), -Math.round(this.#top * scale));
    for (const [name, { bitmap }] of Object.entries(this.#layers)) {
      context.imageSmoothingEnabled = name === "heatMap" || this.scale < 3;
      context.imageSmoothingQuality = scale < 0.5 ? "medium" : "low";
      if (bitmap) context.drawImage(bitmap, 0, 0, this.#width, this.#height);
    }
  }

  #handlePointerDown(event) {
    this.#isDragging = false;
    if (event.button < 2) this.#pointers.set(event.pointerId, { position: event, button: event.button });
  }

  #handlePointerMove(event) {
    const pointer = this.#pointers.get(event.pointerId);
    if (!pointer) return;
    const previous = pointer.position;
    const other = [...this.#pointers.values()].find((candidate) => candidate !== pointer)?.position;
    const measureDistance = (a, b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);
    if (!other && !this.#isDragging && measureDistance(event, previous) < TbmViewer.DRAG_THRESHOLD_PX) return;
    pointer.position = event;
    if (!other && !this.panEnabled && pointer.button === 0) return;
    this.#isDragging = true;
    const dx = event.clientX - previous.clientX;
    const dy = event.clientY - previous.clientY;
    this.panBy(dx / this.#pointers.size, dy / this.#pointers.size);
    if (other) {
      const midpoint = { clientX: (event.clientX + other.clientX) / 2, clientY: (event.clientY + other.clientY) / 2 };
      this.zoomBy(measureDistance(event, other) / (measureDistance(previous, other) || 1), this.toFramePoint(midpoint));
    }
  }

  #handleWheel(event) {
    event.preventDefault();
    const deltaPx = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? event.deltaY : event.deltaY * 33;
    this.zoomBy(Math.exp(-deltaPx / 400), this.toFramePoint(event));
  }

  #handleDoubleClick(event) {
    if (!this.panEnabled) return;
    if (this.#isFitted) this.zoomBy(Math.max(1 / this.scale, 2), this.toFramePoint(event));
    else this.fit();
  }

  #handleKey(event) {
    if (event.target !== this.#container || event.ctrlKey || event.metaKey || event.altKey) return;
    const { KEY_PAN_PX, KEY_ZOOM_FACTOR } = TbmViewer;
    const action = {
      ArrowLeft: () => this.panBy(KEY_PAN_PX, 0),
      ArrowRight: () => this.panBy(-KEY_PAN_PX, 0),
      ArrowUp: () => this.panBy(0, KEY_PAN_PX),
      ArrowDown: () => this.panBy(0, -KEY_PAN_PX),
      "+": () => this.zoomBy(KEY_ZOOM_FACTOR),
      "=": () => this.zoomBy(KEY_ZOOM_FACTOR),
      "-": () => this.zoomBy(1 / KEY_ZOOM_FACTOR),
      0: () => this.fit(),
      1: () => this.zoomBy(1 / this.scale),
    }[event.key];
    if (!action) return;
    event.preventDefault();
    event.stopPropagation();
    action();
  }
}
