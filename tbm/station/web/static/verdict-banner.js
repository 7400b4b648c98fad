// The live page's header: the latest part's verdict, the shift's counts and the recent errors.

import { createBadge, createElement, getElement, renderOnChange, shrinkTextToFit } from "./dom.js";
import { formatAge, formatReasons, formatTime, joinText, listCauses } from "./format.js";

const OK_EXPIRY_SECONDS = 60;
const MAX_VIEW_BADGES = 12;

/** Operators read this as the verdict on the part in front of them, so OK needs a complete, current part. */
function getDisplayedVerdict({ latest, latest_part: part, latest_causes, latest_age_seconds, is_inspecting }) {
  const verdict = (part ?? latest)?.verdict;
  if (verdict === "PENDING") return latest_causes[0]?.verdict ?? "WAIT";
  if (verdict && verdict !== "OK") return verdict;
  if (is_inspecting) return "WAIT";
  if (!verdict) return "READY";
  return Math.abs(latest_age_seconds) < OK_EXPIRY_SECONDS ? "OK" : "IDLE";
}

const renderBanner = renderOnChange(({ verdict, name = "", lines, views = [], time = "" }) => {
  getElement("latest").className = verdict;
  getElement("verdict").textContent = verdict;
  getElement("latest-name").textContent = name;
  getElement("latest-reasons").textContent = lines.join("\n");
  getElement("latest-views").replaceChildren(...views.map((view) => createBadge(view.verdict, view.view)), time);
  shrinkTextToFit(getElement("latest-text"));
});

const renderErrors = renderOnChange((entries) => {
  const items = entries.map(({ id, name, time, frames, error }) => {
    const causes = listCauses(frames.filter((record) => record.error), error);
    return createElement("li", {}, createElement("a", { href: `/part?id=${id}` }, name), ` ${joinText(formatTime(time), ...causes)}`);
  });
  getElement("errors").replaceChildren(...items);
});

function describeLatest(status) {
  const { latest, latest_part: part, latest_causes, problems } = status;
  // While frames cannot be recorded, the last OK is not about the part that is in front of the camera.
  if (problems.length) return { verdict: "ERROR", lines: problems };
  const verdict = getDisplayedVerdict(status);
  if (verdict === "WAIT" && part?.verdict !== "PENDING") return { verdict, lines: ["A frame has arrived and has no verdict yet."] };
  if (!latest) return { verdict, lines: [] };
  const causes = listCauses(latest_causes, part?.error);
  const missingViews = (part?.missing ?? []).map((view) => ({ view, verdict: part.error ? "ERROR" : "WAIT" }));
  const views = [...(part?.frames ?? []).slice(-MAX_VIEW_BADGES), ...missingViews];
  return {
    verdict,
    name: latest.part ?? latest.file,
    lines: verdict === "IDLE" ? ["The last part was OK."] : causes.length ? causes : [formatReasons(latest)],
    views: views.length > 1 && verdict !== "IDLE" ? views : [],
    time: joinText(formatTime(latest.time), formatAge(status.latest_age_seconds)),
  };
}

export function showStatus(status) {
  renderBanner(describeLatest(status));
  renderErrors(status.errors);
  const backlogText = status.backlog > 3 && `${status.backlog} frames waiting`;
  getElement("shift-start").textContent = joinText(`Parts since ${formatTime(status.shift_start, "short")}`, backlogText);
  for (const [verdict, count] of Object.entries(status.part_counts)) getElement(`count-${verdict}`).textContent = count.toLocaleString();
}

export function showOffline() {
  renderBanner({ verdict: "OFFLINE", lines: ["The station does not answer. Frames may not be inspected."] });
}

addEventListener("resize", () => shrinkTextToFit(getElement("latest-text")));
