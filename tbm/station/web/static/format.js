// Text for times, records and decisions.

export function formatTime(time, timeStyle = "medium") {
  const date = new Date(time);
  const isToday = date.toDateString() === new Date().toDateString();
  return date.toLocaleString([], { timeStyle, hourCycle: "h23", dateStyle: isToday ? undefined : "short" });
}

export function formatAge(seconds) {
  const units = [["day", 86400], ["hour", 3600], ["minute", 60]];
  const [unit, unitSeconds] = units.find(([, length]) => seconds >= length) ?? [];
  return unit ? new Intl.RelativeTimeFormat("en").format(-Math.floor(seconds / unitSeconds), unit) : "";
}

export const joinText = (...fragments) => fragments.filter(Boolean).join(" · ");

export const formatPercent = (count, total) => (total ? `${((100 * count) / total).toFixed(1)}%` : "–");

export const formatTitle = (record) => joinText(record.part ?? record.file, record.view);

export function formatDefectCounts(record) {
  const groups = Map.groupBy(record.defects, (defect) => defect.label);
  return [...groups].map(([label, defects]) => `${defects.length} ${label}`).join(", ");
}

export function formatReasons(record) {
  const reasons = record.reasons.map(({ rule, text }) => (rule ? `${rule}: ${text}` : text));
  return record.error ?? joinText(...reasons, formatDefectCounts(record), ...record.notices);
}

/** Returns a line for each of `records` that is not OK, and for the part's own `error`. */
export function listCauses(records, error) {
  const failedRecords = records.filter((record) => record.verdict !== "OK");
  const lines = failedRecords.map((record) => joinText(record.view, formatReasons(record)));
  return [error, ...lines].filter(Boolean);
}

export function formatDefect({ score, xyxy, length_mm, width_mm }) {
  const size = length_mm
    ? `${length_mm.toFixed(2)} × ${width_mm.toFixed(2)} mm`
    : `${Math.round(xyxy[2] - xyxy[0])} × ${Math.round(xyxy[3] - xyxy[1])} px`;
  return joinText(size, score === undefined ? "drawn" : `score ${score.toFixed(2)}`);
}

export function formatEvent({ time, operator, review }) {
  const counts = review && {
    false: review.dismissed.length,
    relabelled: Object.keys(review.relabelled ?? {}).length,
    drawn: review.added?.length,
  };
  const changes = Object.entries(counts ?? {}).map(([name, count]) => count && `${count} ${name}`);
  const action = review ? `Decided ${review.verdict}` : "Reopened";
  return joinText(`${action} by ${operator || "an unnamed operator"}`, formatTime(time), ...changes);
}

export const formatProduct = ({ product, name, model_id }) => (product ? joinText(`Product ${product}`, name) : `Model ${model_id}`);
