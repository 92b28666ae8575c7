// The "What differs?" sidebar: the form for the design, above the keyness and contrast results.

import {
  createElement,
  createWordElement,
  getElement,
  renderOnChange,
  setContent,
  setFormContent,
} from "../dom.js";
import { escapeInvisible } from "../format.js";
import { createHint, createSelect, toFieldOptions } from "../panel/components.js";
import { loadWithRetry } from "../panel/progress.js";
import { loadAnalysis } from "../state/queries.js";
import { cancelRequests } from "../state/requests.js";
import { NO_CLUSTER } from "../state/view.js";
import { createBinsSelect, getContrastRequest, getGrouping } from "./design.js";
import { createEffectsView, createKeywordsView } from "./rankings.js";
import { trackContrast } from "./verdict.js";

/** Return a function that renders the sidebar from the controller's view. */
export function createSidebarRenderer(controller) {
  const { actions } = controller;

  const renderForm = renderOnChange((props) => {
    setFormContent(getElement("contrast-form"), createForm(controller.info.corpus, props, actions));
  });

  /** Return a function that loads one column of results, whose requests go through `track`. */
  const createColumnRenderer = (endpoint, createView, track = (promise) => promise) =>
    renderOnChange(async (request, isStale) => {
      const container = getElement(`${endpoint}-results`);
      cancelRequests(endpoint);
      setContent(container);
      if (!request.by) return;
      const response = await loadWithRetry(() => track(loadAnalysis(endpoint, request)), {
        container,
        endpoint,
        caption: "Testing every word…",
        isStale,
      });
      if (response) setContent(container, createView({ endpoint, request, response }, actions));
    });
  const renderKeyness = createColumnRenderer("keyness", createKeywordsView);
  const renderContrast = createColumnRenderer("contrast", createEffectsView, trackContrast);

  return () => {
    const { view } = controller;
    const { by, bins, cluster, controls } = view;
    getElement("contrast").hidden = false;
    getElement("rankings").hidden = !by;
    getElement("keyness-note").hidden = !controls.length;
    document.body.classList.toggle("comparing", Boolean(by));
    renderForm({ by, bins, cluster, controls });
    renderKeyness(getGrouping(view));
    renderContrast(getContrastRequest(view));
  };
}

function createForm(corpus, { by, bins, cluster, controls }, actions) {
  const { fields, units } = corpus;
  const heading = createElement("h2", {}, "What differs?");
  const fieldSelect = fields.length
    ? createSelect({
        name: "by",
        label: "Compare the documents by",
        options: toFieldOptions("choose a field", fields),
        value: by,
        onChange: actions.compareByField,
      })
    : createHint(
        "These documents have no field to compare. In a spreadsheet, the columns beside the " +
          "text become fields, such as a year or a party.",
      );
  const clusterSelect =
    units.length &&
    createSelect({
      name: "cluster",
      label: "Count as one source",
      options: [
        ["", "detect"],
        [NO_CLUSTER, "each document alone"],
        ...units.map((field) => [field, `the same ${escapeInvisible(field)}`]),
      ],
      value: cluster,
      onChange: (field) => actions.updateView({ cluster: field }),
    });
  if (!by) {
    const hint = "Find the words that each group uses more, and those that it uses differently.";
    return [
      heading,
      fieldSelect,
      clusterSelect,
      fields.length && createHint(hint),
      createExclusionList(corpus),
    ];
  }
  const covariateFields = fields.filter((field) => field !== by);
  return [
    heading,
    fieldSelect,
    createBinsSelect({
      corpus,
      field: by,
      value: bins,
      onChange: (value) => actions.updateView({ bins: value, overBins: "" }),
    }),
    clusterSelect,
    covariateFields.length &&
      createElement(
        "fieldset",
        {},
        createElement("legend", {}, "Hold fixed"),
        covariateFields.map((field) => createCovariateCheckbox(field, controls, actions)),
      ),
  ];
}

function createExclusionList({ excluded }) {
  const items = Object.entries(excluded).map(([field, reason]) =>
    createElement("li", {}, createWordElement(field), `: ${reason}`),
  );
  return (
    items.length &&
    createElement("div", { class: "muted" }, "Not offered:", createElement("ul", {}, items))
  );
}

function createCovariateCheckbox(field, controls, actions) {
  const onchange = ({ target }) =>
    actions.updateView({
      controls: target.checked ? [...controls, field] : controls.filter((name) => name !== field),
    });
  const checked = controls.includes(field);
  const checkbox = createElement("input", {
    type: "checkbox",
    name: `control-${field}`,
    checked,
    onchange,
  });
  return createElement("label", { title: field }, checkbox, createWordElement(field));
}
