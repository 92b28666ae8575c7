// Notifications, and the progress display with a cancel button for long-running requests.

import { createElement, getElement, setContent } from "../dom.js";
import { cancelRequests, fetchProgress } from "../state/requests.js";
import { createButton, createErrorMessage, createRow } from "./components.js";

const DISPLAY_DELAY_MS = 200;
const POLL_INTERVAL_MS = 400;

// The progress row of the latest request in each container. Earlier requests stop polling.
const activeRows = new WeakMap();

/** Show one line of text over the map, or hide it if `text` is empty. `severity` may be "error". */
export function showNotification(text, severity = "") {
  const notification = getElement("notification");
  notification.textContent = text;
  notification.className = `floating ${severity}`;
}

/**
 * Show the progress of `endpoint` in `container` until `promise` settles or a later call reuses the
 * container. Resolves to the promise's value, or to its Error.
 */
export async function showProgress(promise, { container, endpoint, caption }) {
  const stageLabel = createElement("small");
  const progressBar = createElement("progress");
  const row = createElement(
    "div",
    { class: "progress-row" },
    createElement("span", { role: "status" }, caption, stageLabel, progressBar),
    createButton("secondary", () => cancelRequests(endpoint), "Cancel"),
  );
  const isActive = () => activeRows.get(container) === row;

  async function pollProgress() {
    if (!isActive()) return;
    if (!row.isConnected) setContent(container, row);
    const job = await fetchProgress(endpoint);
    const fraction = job?.share ?? null;
    stageLabel.textContent = job?.stage ?? "";
    if (fraction === null) progressBar.removeAttribute("value");
    else progressBar.value = fraction;
    setTimeout(pollProgress, POLL_INTERVAL_MS);
  }

  activeRows.set(container, row);
  setTimeout(pollProgress, DISPLAY_DELAY_MS);
  const result = await promise.catch((error) => error);
  if (isActive()) {
    activeRows.delete(container);
    if (container.querySelector(".progress-row")) setContent(container);
  }
  return result;
}

/**
 * Call `load` with a progress display, and resolve to its value, or to null if `isStale()`.
 * After a failure, `container` shows the error and, unless it is permanent, a retry button.
 */
export async function loadWithRetry(load, { container, endpoint, caption, isStale = () => false }) {
  while (true) {
    const result = await showProgress(load(), { container, endpoint, caption });
    if (isStale()) return null;
    if (!(result instanceof Error)) return result;
    await new Promise((resolve) => {
      const message = result.cancelled ? "Canceled." : createErrorMessage(result.message);
      const retryButton = !result.isPermanent && createButton("secondary", resolve, "Try again");
      setContent(container, createRow(message, retryButton));
    });
    setContent(container);
  }
}
