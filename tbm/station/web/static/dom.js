// DOM helpers. Text from a record enters a page only as a text node, so it is never parsed as markup.

const MIN_FONT_SIZE_PX = 10;

export const getElement = (id) => document.getElementById(id);

function populateElement(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children.filter((child) => child !== null && child !== undefined));
  return element;
}

export const createElement = (tag, attributes = {}, ...children) =>
  populateElement(document.createElement(tag), attributes, children);

export const createSvgElement = (tag, attributes = {}, ...children) =>
  populateElement(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const createBadge = (verdict, prefix) =>
  createElement("span", { class: `badge ${verdict}` }, [prefix, verdict].filter(Boolean).join(" "));

export const createRow = (...cells) => createElement("tr", {}, ...cells.map((cell) => createElement("td", {}, cell)));

/** Calls `handler` for a click or tap, but not for Enter or Space, which a barcode scanner or a held key can send. */
export function addPointerAction(button, handler) {
  button.tabIndex = -1;
  button.addEventListener("mousedown", (event) => event.preventDefault());
  button.addEventListener("click", (event) => event.detail > 0 && handler());
}

/** Reduces the font of a fixed-size `element` until its content fits. Past MIN_FONT_SIZE_PX the content scrolls. */
export function shrinkTextToFit(element) {
  element.style.fontSize = "";
  let fontSize = parseFloat(getComputedStyle(element).fontSize);
  while (element.scrollHeight > element.clientHeight && fontSize > MIN_FONT_SIZE_PX) {
    fontSize -= 1;
    element.style.fontSize = `${fontSize}px`;
  }
}

/** Returns a function that calls `render` only if its argument has changed, so that a poll replaces no tapped node. */
export function renderOnChange(render) {
  let previousJson;
  return (value) => {
    const json = JSON.stringify(value);
    if (json !== previousJson) render(value);
    previousJson = json;
  };
}

export function showMessage(text, isFailure = false) {
  Object.assign(getElement("message"), { textContent: text, className: isFailure ? "failed" : "" });
  shrinkTextToFit(getElement("message"));
}

export const showError = (error) => showMessage(error.message, true);
