// Entry point: creates the controller and binds the controls and keyboard shortcuts.

import { addAutocomplete } from "./combobox.js";
import { getElement } from "./dom.js";
import { GestureHandler } from "./map/gestures.js";
import { exportPng } from "./map/png_export.js";
import { poleInputs, renderAxisForm } from "./panel/axis_form.js";
import { showNotification } from "./panel/progress.js";
import { isStartScreenOpen } from "./start/open_file.js";
import { Controller } from "./state/controller.js";
import { getJson } from "./state/requests.js";
import { SCORES_TAB } from "./state/view.js";
import { initializeTheme, readPalette } from "./theme.js";

const DEFAULT_AXIS_POLES = ["man", "woman", "poor", "rich"];
const LASSO_HINT =
  "Drag around some words. Or move with the arrows: Space adds a vertex, Enter closes.";

const controller = new Controller();
const { map, actions } = controller;
controller.restoreFromUrl();
addEventListener("popstate", () => controller.restoreFromUrl());

const gestures = new GestureHandler(map, {
  onSelectPoint(index) {
    if (index >= 0) actions.selectPoint(index, "none");
    else if (controller.view.query || controller.view.document) actions.clearQuery();
  },
  onLasso: actions.setLasso,
  onLassoModeChange(isLassoMode) {
    getElement("lasso").ariaPressed = String(isLassoMode);
    showNotification(isLassoMode ? LASSO_HINT : "");
  },
});

function addSubmitListener(formId, listener) {
  getElement(formId).addEventListener("submit", (event) => {
    event.preventDefault();
    listener();
  });
}

async function fetchCompletions(text, caret) {
  const response = await getJson("complete", { q: text, caret, model: controller.modelIndex });
  return response.completions;
}

const submitQuery = () => actions.setQuery(getElement("query").value.trim());
addAutocomplete(getElement("query"), fetchCompletions, submitQuery);
addSubmitListener("search", submitQuery);

poleInputs.forEach((input) => addAutocomplete(input, fetchCompletions));
addSubmitListener("axes", () => {
  controller.changeMap({ method: "axes", axes: poleInputs.map((input) => input.value.trim()) });
});

function selectMethod(method) {
  if (method !== "axes" || controller.view.axes.length) {
    controller.changeMap({ method });
  } else if (DEFAULT_AXIS_POLES.every((word) => map.data?.words.includes(word))) {
    controller.changeMap({ method, axes: DEFAULT_AXIS_POLES });
  } else {
    renderAxisForm({ method, axes: [] });
    showNotification("Name the two ends of each axis. An end may be several words: he, man, boy");
    poleInputs[0].focus();
  }
}
for (const button of getElement("methods").children) {
  button.addEventListener("click", () => selectMethod(button.value));
}

// The second click of a double click would hit whichever button the first click rendered there.
function ignoreRepeatedClick(event) {
  const isRepeated = event.detail > 1 && event.target.closest("button:not(#tools *)");
  if (isRepeated) event.stopImmediatePropagation();
}
addEventListener("click", ignoreRepeatedClick, { capture: true });
getElement("restart-dialog").addEventListener("close", () => location.reload());

function toggleLassoMode() {
  gestures.setLassoMode(!gestures.isLassoMode);
  map.canvas.focus();
}
const zoomIn = () => map.camera.zoom(2);
const zoomOut = () => map.camera.zoom(1 / 2);
const zoomToFit = () => map.data && map.camera.animateTo(map.camera.computeFit(map.data));
const saveImage = () => map.data && showNotification(exportPng(map, "words.png"));
const toggleTheme = initializeTheme(() => map.update({ palette: readPalette() }));
const showHelp = () => getElement("help-dialog").showModal();

const BUTTON_COMMANDS = {
  lasso: toggleLassoMode,
  "zoom-in": zoomIn,
  "zoom-out": zoomOut,
  fit: zoomToFit,
  score: actions.openScores,
  save: saveImage,
  theme: toggleTheme,
  help: showHelp,
};
for (const [id, command] of Object.entries(BUTTON_COMMANDS)) {
  getElement(id).addEventListener("click", command);
}

/** Clear the innermost state: lasso mode, the lasso, the query, the scores, a region step. */
function handleEscape() {
  const { view } = controller;
  if (gestures.isLassoMode) gestures.setLassoMode(false);
  else if (view.lasso) actions.clearLasso();
  else if (view.query || view.document) actions.clearQuery();
  else if (view.tab === SCORES_TAB) actions.closePane();
  else if (view.region.length) actions.truncateRegion(view.region.length - 1);
}

const KEY_COMMANDS = {
  "/": () => getElement("query").select(),
  "+": zoomIn,
  "=": zoomIn,
  "-": zoomOut,
  0: zoomToFit,
  "?": showHelp,
  l: toggleLassoMode,
  s: saveImage,
  t: toggleTheme,
  escape: handleEscape,
};

function findAdjacentListItem({ target, key }) {
  if (key === "ArrowDown") return target.closest("li")?.nextSibling;
  if (key === "ArrowUp") return target.closest("li")?.previousSibling;
  return null;
}

addEventListener("keydown", (event) => {
  const { target, key } = event;
  const hasModifier = event.ctrlKey || event.metaKey || event.altKey;
  const isMapCovered = isStartScreenOpen() || document.querySelector("dialog[open]");
  if (event.defaultPrevented || hasModifier || isMapCovered) return;
  if (target.matches("input, select")) {
    if (key === "Escape") map.canvas.focus();
    return;
  }
  const listItem = findAdjacentListItem(event);
  const command = KEY_COMMANDS[key.toLowerCase()];
  if (listItem) listItem.querySelector("button")?.focus();
  else if (command) command();
  else if (target.closest("aside, article") || !gestures.handleArrowKey(event)) return;
  event.preventDefault();
});
