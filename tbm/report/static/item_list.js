/** A searchable, sortable and paginated list of the items of frame records. Only the current page is in the DOM. */
class ItemList {
  #root;
  #items;
  #dialog;
  #matches = [];
  #pageIndex = 0;
  #facetSelects = new Map();

  constructor(root, frames, dialog) {
    this.#root = root;
    this.#dialog = dialog;
    this.#items = frames.flatMap((frame) =>
      frame.items.map((item) => {
        const words = [frame.file, item.title, ...item.lines, ...Object.values(item.facets).flat()];
        return { ...item, frame, searchText: words.join("\n").toLowerCase() };
      }),
    );
    this.#createFacetSelects();
    this.#find(".filters").addEventListener("input", () => this.#applyFilters());
    this.#find("[name=previous]").onclick = () => this.#renderPage(this.#pageIndex - 1);
    this.#find("[name=next]").onclick = () => this.#renderPage(this.#pageIndex + 1);
    document.addEventListener("click", (event) => this.#handleLink(event));
    this.#applyFilters();
  }

  /** A link with data-item opens the item of that id. One with data-facet and data-value sets that filter alone. */
  #handleLink(event) {
    const { item: id, facet, value } = event.target.closest("a")?.dataset ?? {};
    if (id) {
      event.preventDefault();
      this.#dialog.open(this.#items, this.#items.findIndex((item) => item.id === id));
    } else if (facet) {
      for (const [name, select] of this.#facetSelects) select.value = name === facet ? value : "";
      this.#find("[type=search]").value = "";
      this.#applyFilters();
    }
  }

  #createFacetSelects() {
    const entries = this.#items.flatMap((item) => Object.entries(item.facets));
    for (const [name, facetEntries] of Map.groupBy(entries, ([name]) => name)) {
      const groups = Map.groupBy(facetEntries.flatMap(([, values]) => values), (value) => value);
      if (!groups.size) continue;
      const options = [...groups.keys()].sort().map((value) => new Option(`${value} (${groups.get(value).length})`, value));
      const select = createElement("select", { name }, new Option("all", ""), ...options);
      this.#facetSelects.set(name, select);
      this.#find(".sort").before(createElement("label", {}, name, select));
    }
  }

  #applyFilters() {
    const query = this.#find("[type=search]").value.trim().toLowerCase();
    const selections = [...this.#facetSelects].filter(([, select]) => select.value);
    const sortKey = this.#find("[name=sort]").value;
    this.#matches = this.#items
      .filter((item) => item.searchText.includes(query))
      .filter((item) => selections.every(([name, select]) => item.facets[name]?.includes(select.value)))
      .sort((a, b) => b.keys[sortKey] - a.keys[sortKey]);
    this.#renderPage(0);
  }

  #renderPage(pageIndex) {
    const pageSize = Number(this.#find("[name=page-size]").value);
    const start = pageIndex * pageSize;
    const items = this.#matches.slice(start, start + pageSize);
    const end = start + items.length;
    this.#pageIndex = pageIndex;
    this.#find(".cards").replaceChildren(...items.map((item, index) => this.#createCard(item, start + index)));
    this.#find(".count").textContent = items.length ? `${start + 1} to ${end} of ${this.#matches.length}` : "No match";
    this.#find("[name=previous]").disabled = start === 0;
    this.#find("[name=next]").disabled = end === this.#matches.length;
  }

  #createCard(item, index) {
    const crops = item.xyxy ? [] : item.frame.shapes.filter((shape) => shape.crop).slice(0, 4);
    return createElement(
      "button",
      { className: "item", onclick: () => this.#dialog.open(this.#matches, index) },
      item.crop ? createElement("img", { src: item.crop, alt: "" }) : this.#createThumbnail(item),
      crops.length &&
        createElement("span", { className: "crops" }, ...crops.map(({ crop }) => createElement("img", { src: crop, alt: "" }))),
      createElement("b", {}, createBadge(item), ` ${item.title}`),
      createElement("span", { className: "muted" }, item.lines.join("\n")),
    );
  }

  /** Returns the whole frame, or the surroundings of the item's box, with the heat map and the annotations. */
  #createThumbnail({ frame, xyxy }) {
    const [width, height] = frame.wh;
    let viewBox = [0, 0, width, height];
    if (xyxy) {
      const [x0, y0, x1, y1] = xyxy;
      const side = 1.3 * Math.max(x1 - x0, y1 - y0) + 40;
      viewBox = [(x0 + x1 - side) / 2, (y0 + y1 - side) / 2, side, side];
    }
    const urls = [(!xyxy && frame.preview) || frame.image, frame.heat_map].filter(Boolean);
    return createSvgElement(
      "svg",
      { viewBox: viewBox.join(" ") },
      ...urls.map((href) => createSvgElement("image", { href, width, height, preserveAspectRatio: "none" })),
      ...createAnnotations(frame, Math.max(viewBox[2], viewBox[3]) / 70, false),
    );
  }

  #find(selector) {
    return this.#root.querySelector(selector);
  }
}
