// The client for the JSON API. An error response is thrown as an Error with the server's message.

import { getElement } from "../dom.js";

const RUN_ID_HEADER = "Wordvane-Run";
const REQUEST_ID_HEADER = "Wordvane-Request";
const WARNINGS_HEADER = "Wordvane-Warnings";
const FORBIDDEN = 403;
const PRECONDITION_FAILED = 412;
const SERVICE_UNAVAILABLE = 503;

// Identifies the data that the server first responded with. After a restart it may serve another
// model, so it rejects requests with this id.
let runId = "";
/** The {id, endpoint, reject} of each request that this tab is waiting for. */
const pendingRequests = new Set();

const createStoppedError = (cause) =>
  Object.assign(
    new Error("The explorer has stopped. Start it again, then reload this page.", { cause }),
    { isStopped: true },
  );

async function fetchResponse(url, options) {
  const response = await fetch(url, options).catch((cause) => {
    throw createStoppedError(cause);
  });
  runId ||= response.headers.get(RUN_ID_HEADER) ?? "";
  if (response.ok) return response;
  if (response.status === SERVICE_UNAVAILABLE) throw createStoppedError();
  if (response.status === FORBIDDEN) throw new Error(await response.text());
  if (response.status === PRECONDITION_FAILED) getElement("restart-dialog").showModal();
  const body = await response.json().catch(() => ({ error: response.statusText }));
  const error = new Error(body.page_error ?? body.error);
  throw Object.assign(error, body, { isPermanent: !body.cancelled });
}

function sendRequest(endpoint, { parameters = {}, headers, ...options }) {
  const { promise, resolve, reject } = Promise.withResolvers();
  const request = { id: crypto.randomUUID(), endpoint, reject };
  pendingRequests.add(request);
  fetchResponse(`api/${endpoint}?${new URLSearchParams(parameters)}`, {
    ...options,
    headers: { ...headers, [RUN_ID_HEADER]: runId, [REQUEST_ID_HEADER]: request.id },
  }).then(resolve, reject);
  return promise.finally(() => pendingRequests.delete(request));
}

function sendPost(endpoint, body) {
  const headers = { "Content-Type": "application/json" };
  return sendRequest(endpoint, { method: "POST", headers, body: JSON.stringify(body) });
}

export const getJson = async (endpoint, parameters) =>
  (await sendRequest(endpoint, { parameters })).json();

export const postJson = async (endpoint, body) => (await sendPost(endpoint, body)).json();

/** Request a file. Resolves to {blob, warnings}. */
export async function fetchFile(endpoint, body) {
  const response = await sendPost(endpoint, body);
  return {
    blob: await response.blob(),
    warnings: JSON.parse(response.headers.get(WARNINGS_HEADER)),
  };
}

export async function uploadFile(file) {
  const headers = { "Content-Type": "application/octet-stream" };
  const options = { method: "POST", parameters: { name: file.name }, headers, body: file };
  return (await sendRequest("upload", options)).json();
}

const findRequests = (endpoint) =>
  [...pendingRequests].filter((request) => request.endpoint === endpoint);

/** Cancel this tab's requests to `endpoint`. A job that another tab is waiting for continues. */
export function cancelRequests(endpoint) {
  const requests = findRequests(endpoint);
  if (!requests.length) return;
  const error = Object.assign(new Error("Canceled."), { cancelled: true });
  for (const { reject } of requests) reject(error);
  // If the server has stopped, there is nothing left to cancel.
  postJson("cancel", { requests: requests.map(({ id }) => id) }).catch(() => {});
}

/** Resolve to the {stage, share} of this tab's latest request to `endpoint`, or to undefined. */
export async function fetchProgress(endpoint) {
  const request = findRequests(endpoint).at(-1);
  if (!request) return undefined;
  const { work: jobs = [] } = await getJson("progress", { requests: request.id }).catch(() => ({}));
  return jobs[0];
}

/** Wrap an async function in an LRU cache of `maxSize` results. Rejections are not cached. */
export function memoize(compute, maxSize = 8) {
  const cache = new Map();
  return (...args) => {
    const key = JSON.stringify(args);
    const promise = cache.get(key) ?? compute(...args);
    // A Map iterates in insertion order, so reinserting marks the key as most recently used.
    cache.delete(key);
    cache.set(key, promise);
    promise.catch(() => cache.delete(key));
    if (cache.size > maxSize) cache.delete(cache.keys().next().value);
    return promise;
  };
}
