// Sends decisions to the station, each exactly once.

import { ResponseError, requestJson, sleep } from "./api.js";
import { getElement, showMessage } from "./dom.js";

const RETRY_INTERVAL_MS = 1000;

getElement("operator").value = sessionStorage.getItem("operator") ?? "";
getElement("operator").oninput = (event) => sessionStorage.setItem("operator", event.target.value);

/**
 * Stores `decision` on revision `revision` of a record, or withdraws the record's decision if it is null.
 * A request without an answer may have been stored, so it is repeated under the same id until the station answers.
 * Throws a ResponseError if the station refuses it.
 */
export async function sendDecision(recordId, revision, decision) {
  // crypto.randomUUID() is not available on a plain HTTP origin other than loopback.
  const requestId = crypto.getRandomValues(new Uint32Array(4)).join("-");
  const change = { revision, request_id: requestId, operator: getElement("operator").value.trim() };
  const path = `/api/results/${recordId}/review`;
  for (;;) {
    try {
      if (decision) return await requestJson(path, "POST", { ...decision, ...change });
      return await requestJson(`${path}?${new URLSearchParams(change)}`, "DELETE");
    } catch (error) {
      if (error instanceof ResponseError) throw error;
      showMessage("No answer from the station yet. Checking whether the decision arrived…", true);
      await sleep(RETRY_INTERVAL_MS);
    }
  }
}
