// The live page: polls the status, and connects the review queue to the frame panel.

import { requestJson, sleep } from "./api.js";
import { sendDecision } from "./decisions.js";
import { addPointerAction, getElement, showMessage } from "./dom.js";
import { formatTitle } from "./format.js";
import { FramePanel } from "./frame-panel.js";
import { ReviewQueue } from "./review-queue.js";
import { showOffline, showStatus } from "./verdict-banner.js";

const POLL_INTERVAL_MS = 300;
const MIN_POLL_INTERVAL_MS = 100;

const panel = new FramePanel();
const queue = new ReviewQueue(panel);
let lastDecision = null;
let queueKey = null;
let pollTrigger = null;
let eventSource = null;

function setLastDecision(decision) {
  lastDecision = decision;
  getElement("undo").disabled = !decision;
}

async function undoDecision() {
  if (!lastDecision || panel.isSaving) return;
  const { record, revision } = lastDecision;
  setLastDecision(null);
  try {
    await sendDecision(record.id, revision, null);
  } catch (error) {
    return showMessage(`Not undone: ${error.message}`, true);
  }
  showMessage(`Back in the queue: ${formatTitle(record)}`);
  await queue.restore(record.id);
}

async function pollStatus() {
  try {
    const status = await requestJson("/api/status");
    showStatus(status);
    getElement("awaiting").textContent = status.awaiting.toLocaleString();
    const key = [status.awaiting, status.reviewed, status.counts.NOK, status.counts.REVIEW].join();
    if (key !== queueKey) await queue.refresh();
    queueKey = key;
  } catch {
    showOffline();
  }
}

// Polling detects an offline station, health problems and other panels' reviews. A verdict event ends the wait early.
async function runPollLoop() {
  for (;;) {
    pollTrigger = Promise.withResolvers();
    await pollStatus();
    await sleep(MIN_POLL_INTERVAL_MS);
    await Promise.race([pollTrigger.promise, sleep(POLL_INTERVAL_MS - MIN_POLL_INTERVAL_MS)]);
  }
}

// Browsers allow six connections per host, so only a visible page holds one for events.
function updateSubscription() {
  eventSource?.close();
  if (document.hidden) return;
  eventSource = new EventSource(`${location.origin}/api/events`);
  for (const name of ["frame", "part"]) eventSource.addEventListener(name, () => pollTrigger.resolve());
}

panel.onDecided = (record, revision) => {
  setLastDecision({ record, revision });
  queue.advance(record.id);
};
addPointerAction(getElement("undo"), undoDecision);
document.addEventListener("keydown", (event) => {
  const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
  if (!step || event.target.matches("input")) return;
  event.preventDefault();
  queue.step(step);
});
document.addEventListener("visibilitychange", updateSubscription);
runPollLoop();
updateSubscription();
