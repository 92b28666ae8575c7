// The controls around the map: the toolbar, the breadcrumbs, the coordinates and the legend.

import { createBinsSelect } from "../analysis/design.js";
import {
  createElement,
  createWordElement,
  getElement,
  renderOnChange,
  setContent,
  setFormContent,
} from "../dom.js";
import { escapeInvisible, formatDecimal, formatInteger } from "../format.js";
import { getSwatchStyle } from "../theme.js";
import {
  createButton,
  createListItem,
  createSelect,
  createWordList,
  toFieldOptions,
} from "./components.js";

export function renderToolbar({ models, corpus }, { model, method }, actions) {
  const choices = models.map(({ name }, index) => [index, models.length > 1 ? name : "Words"]);
  if (corpus) choices.push(["documents", "Documents"]);
  const modelGroup = getElement("models");
  if (choices.length > 1 && modelGroup.hidden) {
    const buttons = choices.map(([value, label]) => {
      const onclick = () => actions.selectModel(value);
      return createElement("button", { value, onclick }, escapeInvisible(label));
    });
    setContent(modelGroup, buttons);
  }
  getElement("score").hidden = !corpus;
  if (corpus) getElement("query").placeholder = "Word, phrase, immigr*, list";
  setPressedButton(modelGroup, String(model));
  setPressedButton(getElement("methods"), method);
  document.body.classList.toggle("two-models", models.length > 1);
  document.body.classList.toggle("with-corpus", Boolean(corpus));
}

function setPressedButton(group, value) {
  for (const button of group.children) button.ariaPressed = String(button.value === value);
}

export function renderBreadcrumbs({ model, region }, actions) {
  const container = getElement("breadcrumbs");
  if (!region.length) return setContent(container);
  const rootLabel = model === "documents" ? "All documents" : "All words";
  const labels = [rootLabel, ...region.map(createStepLabel)];
  const ancestors = labels
    .slice(0, -1)
    .map((label, depth) => [
      createButton("", () => actions.truncateRegion(depth), label),
      createElement("i", { "aria-hidden": "true" }, "›"),
    ]);
  const current = createElement("span", { "aria-current": "location" }, labels.at(-1));
  setContent(container, ancestors, current);
  container.scrollLeft = container.scrollWidth;
}

/** Create a region step's label. Steps come from the URL, so their values may have any type. */
function createStepLabel({ near, lasso, name }) {
  if (near) return ["Near ", createWordElement(String(near))];
  if (lasso) return "Selection";
  return createWordList([name ?? "Cluster"].flat().map(String));
}

/** Render the coordinates of the point at `activeIndex`, or if it is -1 of the queried word. */
export function renderCoordinates({ data, highlights }, activeIndex) {
  const container = getElement("coordinates");
  const queryIndex = highlights.isSingleTerm ? (highlights.terms[0] ?? -1) : -1;
  const index = activeIndex >= 0 ? activeIndex : queryIndex;
  if (index < 0 || !data.hasScale) return setContent(container);
  const coordinates = [data.x[index], data.y[index]].map((value, axis) => {
    const axisName = data.axisPoles
      ? createWordList(data.axisPoles[axis], " → ")
      : data.axisLabels[axis].split(" (")[0];
    const number = createElement("b", {}, formatDecimal(value, 3));
    return [createElement("span", {}, axisName), number];
  });
  setContent(container, createElement("bdi", {}, data.getDisplayName(index)), coordinates);
}

/** Return a function that renders the selects of the color field and its period. */
export const createColorSelectRenderer = (controller) =>
  renderOnChange(({ colorField, colorBins }) => {
    const { actions, info } = controller;
    const colorFields = info.corpus?.color_fields ?? [];
    if (!colorFields.length) return;
    setFormContent(
      getElement("color-by"),
      createSelect({
        name: "color",
        label: "Color by",
        options: toFieldOptions("clusters", colorFields),
        value: colorField,
        onChange: (field) => actions.updateView({ colorField: field, colorBins: "" }),
      }),
      createBinsSelect({
        corpus: info.corpus,
        field: colorField,
        value: colorBins,
        onChange: (value) => actions.updateView({ colorBins: value }),
      }),
    );
  });

/** Render a `clusters` response, or clear the legend if it is null. */
export function renderLegend(legend, actions) {
  const container = getElement("legend-entries");
  container.className = legend ? "clusters" : "";
  if (!legend) return setContent(container);
  const items = legend.clusters.map(({ words, size }, index) => {
    const properties = {
      title: "Map only these",
      disabled: size === 0,
      onclick: () => actions.openCluster(index),
    };
    return createListItem(
      { properties, value: index, onHover: actions.previewCluster },
      createElement("i", { "--color": getSwatchStyle(legend, index) }),
      createElement("span", {}, createWordList(words)),
      createElement("small", {}, formatInteger(size)),
    );
  });
  setContent(container, createElement("li", { class: "muted" }, legend.title), items);
}
