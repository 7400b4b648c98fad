// Requests to the station.

const REQUEST_TIMEOUT_MS = 4000;

/** The station answered with the HTTP error `status`. Any other error leaves the request's outcome unknown. */
export class ResponseError extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

export async function sendRequest(path, options) {
  // With an explicit origin, this also works when the address bar holds the token as a password.
  const response = await fetch(location.origin + path, options);
  if (!response.ok) throw new ResponseError(response.status, (await response.json()).error);
  return response;
}

export async function requestJson(path, method = "GET", body = undefined, timeoutMs = REQUEST_TIMEOUT_MS) {
  const headers = { "Content-Type": "application/json" };
  const options = { method, headers, body: body && JSON.stringify(body), signal: AbortSignal.timeout(timeoutMs) };
  return (await sendRequest(path, options)).json();
}

/** Returns the non-empty fields of `form` as a query. */
export const readFormQuery = (form) => new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
