// The charts of the trends page.

import { createElement, createRow, createSvgElement } from "./dom.js";
import { formatPercent, formatTime, joinText } from "./format.js";

const MAX_AXIS_LABELS = 12;
const MAX_VALUE_LABELS = 26;
const MIN_CELL_OPACITY = 0.25;

export const sumValues = (values) => values.reduce((sum, value) => sum + value, 0);

export function createHourBars(hours) {
  const labelStep = Math.ceil(hours.length / MAX_AXIS_LABELS);
  return hours.map(({ start, counts }, index) => {
    const total = sumValues(Object.values(counts));
    const time = formatTime(start, "short");
    const yieldText = formatPercent(counts.OK, total);
    const segments = Object.entries(counts).map(([verdict, count]) => createElement("i", { class: verdict, style: `flex: ${count}` }));
    const hasLabel = (hours.length - 1 - index) % labelStep === labelStep - 1;
    const axisTime = new Date(start).toLocaleString([], { weekday: "short", hour: "2-digit", minute: "2-digit", hourCycle: "h23" });
    const label = hasLabel ? createElement("span", {}, axisTime) : null;
    const value = total && hours.length <= MAX_VALUE_LABELS ? createElement("b", {}, Math.floor((100 * counts.OK) / total)) : null;
    return createElement("div", { class: "hour", title: joinText(time, `${total} parts`, `yield ${yieldText}`) }, ...segments, label, value);
  });
}

/** `counts` holds [name, part count] by descending count. `buildLink` returns the address of a name's parts. */
export function createParetoRows(counts, buildLink) {
  const total = sumValues(counts.map(([, count]) => count));
  let cumulativeCount = 0;
  return counts.map(([name, count]) => {
    cumulativeCount += count;
    const bar = createElement("div", { class: "bar", style: `width: ${(100 * count) / counts[0][1]}%` });
    return createRow(createElement("a", { href: buildLink(name) }, name), count.toLocaleString(), bar, formatPercent(cumulativeCount, total));
  });
}

/** The background is the recent `frame` of the view, if its image is kept. */
export function createDefectMap({ view, grid_size, frame, cells }) {
  const maxCount = Math.max(...cells.map(([, , count]) => count));
  const rects = cells.map(([x, y, count]) => {
    const opacity = MIN_CELL_OPACITY + ((1 - MIN_CELL_OPACITY) * count) / maxCount;
    return createSvgElement("rect", { x, y, width: 1, height: 1, opacity }, createSvgElement("title", {}, `Parts: ${count}`));
  });
  const style = frame ? `aspect-ratio: ${frame.width / frame.height}; background-image: url(/api/results/${frame.id}/overview.jpg)` : "";
  const attributes = { viewBox: `0 0 ${grid_size} ${grid_size}`, preserveAspectRatio: "none", style };
  const caption = createElement("figcaption", {}, joinText(view, `parts in the darkest cell: ${maxCount.toLocaleString()}`));
  return createElement("figure", {}, createSvgElement("svg", attributes, ...rects), caption);
}
