// Reusable components of the panels.

import { createElement, createWordElement, setContent } from "../dom.js";
import { escapeInvisible, toQuery } from "../format.js";

const LIST_GROWTH_FACTOR = 4;

// The length of each expandable list. Responses are cached, so a list keeps it after Back.
const shownCounts = new WeakMap();

export const createButton = (className, onClick, ...label) =>
  createElement("button", { class: className, onclick: onClick }, ...label);

export const createRow = (...children) => createElement("div", { class: "row" }, ...children);

export const createHint = (...children) => createElement("p", { class: "muted" }, ...children);

export const createWarning = (...children) => createElement("p", { class: "warning" }, ...children);

export const createWarnings = (messages = []) => messages.map((text) => createWarning(text));

export const createErrorMessage = (message) => createElement("p", { class: "error" }, message);

export const createSection = (title, ...children) =>
  createElement("div", {}, createElement("h3", {}, title), ...children);

export const createWordList = (words, separator = ", ") =>
  words.map((word, index) => [index ? separator : "", createWordElement(word)]);

/** Create a row of buttons that each query one word. Distinctive words are emphasized. */
export function createWordChips(words, actions, isDistinctive = () => false) {
  const createChip = (word) =>
    createButton(
      isDistinctive(word) ? "chip distinctive" : "chip",
      () => actions.setQuery(toQuery(word)),
      createWordElement(word),
    );
  return createRow(words.map(createChip));
}

/** Create a heading with a close button. Escape also closes it, so the tab order skips the button. */
export function createClosableHeading(title, onClose, closeLabel) {
  const closeButton = createElement(
    "button",
    { class: "icon", tabindex: -1, "aria-label": closeLabel, title: closeLabel, onclick: onClose },
    "×",
  );
  return createElement("div", { class: "heading" }, createElement("h2", {}, title), closeButton);
}

/** Return the options of a select of `fields`, after one with the value "" unless it is null. */
export const toFieldOptions = (emptyLabel, fields) => [
  ...(emptyLabel === null ? [] : [["", emptyLabel]]),
  ...fields.map((field) => [field, escapeInvisible(field)]),
];

/** Create a labeled select. Each option is [value, text]. A `value` from the URL may be unlisted. */
export function createSelect({ name, label, options, value, onChange }) {
  const isListed = options.some(([optionValue]) => optionValue === value);
  const optionElements = [...options, ...(isListed ? [] : [[value, value]])].map(
    ([optionValue, text]) =>
      createElement("option", { value: optionValue, selected: optionValue === value }, text),
  );
  const onchange = ({ target }) => onChange(target.value);
  const select = createElement("select", { name, onchange }, optionElements);
  return createElement("label", {}, createElement("span", { title: label }, label), select);
}

/** Create an ordered list of `createItems(firstRows)`, with a button that shows more rows. */
export function createExpandableList(className, rows, initialCount, createItems) {
  const container = createElement("div");
  function render(count) {
    shownCounts.set(rows, count);
    const list = createElement("ol", { class: className }, createItems(rows.slice(0, count)));
    const showMore = () => render(LIST_GROWTH_FACTOR * count);
    setContent(
      container,
      list,
      count < rows.length && createButton("secondary more", showMore, "More"),
    );
  }
  render(shownCounts.get(rows) ?? initialCount);
  return container;
}

/** Create a list item with a button. Hover or focus calls `onHover(value)`; leaving passes null. */
export function createListItem({ properties, value, onHover }, ...label) {
  let isHovered = false;
  const handleEnter = () => {
    if (!isHovered) onHover(value);
    isHovered = true;
  };
  const handleLeave = () => {
    isHovered = false;
    onHover(null);
  };
  const listeners = {
    // pointerenter would also fire when the item is rendered under a stationary pointer.
    onpointermove: handleEnter,
    onfocus: handleEnter,
    onpointerleave: handleLeave,
    onblur: handleLeave,
  };
  return createElement("li", {}, createElement("button", { ...properties, ...listeners }, label));
}
