// DOM helpers. Words and corpus text enter the page only as text nodes, never as markup.

import { escapeInvisible } from "./format.js";

const OBJECT_URL_LIFETIME_MS = 60_000;

export const getElement = (id) => document.getElementById(id);

/** Flatten nested arrays and drop falsy entries, so that callers can write `condition && node`. */
const flattenChildren = (children) => children.flat(Infinity).filter(Boolean);

/**
 * Create an element. Keys of `properties` that start with "on" are event listeners, those that
 * start with "--" are CSS custom properties, and the rest are attributes. A Boolean value adds or
 * omits its attribute.
 */
export function createElement(tag, properties = {}, ...children) {
  const element = document.createElement(tag);
  for (const [key, value] of Object.entries(properties)) {
    if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
    else if (key.startsWith("--")) element.style.setProperty(key, value);
    else if (typeof value === "boolean") element.toggleAttribute(key, value);
    else element.setAttribute(key, value);
  }
  element.append(...flattenChildren(children));
  return element;
}

export const createWordElement = (word) => createElement("bdi", {}, escapeInvisible(word));

/** Replace the children of `container`, hide it if there are none, and retain keyboard focus. */
export function setContent(container, ...children) {
  const hadFocus = container.contains(document.activeElement);
  container.replaceChildren(...flattenChildren(children));
  container.hidden = !container.hasChildNodes();
  if (!hadFocus) return;
  container.tabIndex = -1;
  (container.hidden ? getElement("map") : container).focus({ preventScroll: true });
}

/** Like `setContent`, but the focus moves to the new control that has the same name. */
export function setFormContent(container, ...children) {
  const focusedName = container.contains(document.activeElement) && document.activeElement.name;
  setContent(container, ...children);
  [...container.querySelectorAll("[name]")].find(({ name }) => name === focusedName)?.focus();
}

/**
 * Wrap `render(props, isStale)` so that it runs only when `props` change, which preserves focus
 * and scroll position otherwise. `isStale()` returns whether `props` have changed since the call.
 */
export function renderOnChange(render) {
  let currentKey;
  let latestCallId = 0;
  return (props) => {
    const key = JSON.stringify(props);
    if (key === currentKey) return;
    currentKey = key;
    const callId = ++latestCallId;
    return render(props, () => callId !== latestCallId);
  };
}

export function downloadBlob(blob, fileName) {
  const url = URL.createObjectURL(blob);
  createElement("a", { href: url, download: fileName }).click();
  setTimeout(() => URL.revokeObjectURL(url), OBJECT_URL_LIFETIME_MS);
}
