// Document scores on a typed axis or concept: the group means, and both ends of the scale.

import { createElement, createWordElement } from "../../dom.js";
import { formatDecimal, formatInteger } from "../../format.js";
import {
  createExpandableList,
  createHint,
  createSelect,
  toFieldOptions,
} from "../../panel/components.js";
import { SCORES_TAB } from "../../state/view.js";
import {
  createDesignNote,
  createFigure,
  createMatchList,
  createSourceButton,
  createTable,
  createTextForm,
  formatInterval,
} from "../components.js";
import { createGroupSelect, getRegressionDesign } from "../design.js";

const INITIAL_DOCUMENT_COUNT = 5;

export const scoresView = {
  name: SCORES_TAB,
  endpoint: "scores",
  caption: "Scoring the documents…",
  getLabel: () => "Document scores",
  getRequest: ({ view }) =>
    view.scale ? { measure: view.scale, ...getRegressionDesign(view) } : null,

  createControls: ({ view, corpus, actions }) => [
    createTextForm({
      name: "scale",
      label: "An axis from some words to others, or a concept",
      placeholder: "war, army -> peace, treaty  or  health=doctor*, hospital*",
      value: view.scale,
      buttonLabel: "Score",
      onSubmit: (scale) => actions.updateView({ scale }),
    }),
    corpus.fields.length &&
      createSelect({
        name: "by",
        label: "Compare by",
        options: toFieldOptions("(no field)", corpus.fields),
        value: view.by,
        onChange: actions.compareByField,
      }),
    createGroupSelect(corpus, getRegressionDesign(view), actions),
  ],

  createContent(context) {
    const { request, response, actions } = context;
    const columns = [
      ["Scale", ({ measure }) => response.measures.length > 1 && measure],
      [request.by, ({ period }) => period],
      [request.group, ({ group }) => group],
      ["Mean score", ({ score }) => formatDecimal(score, 2)],
      ["95% confidence interval", (row) => formatInterval(row, 2)],
      ["Documents", ({ documents }) => formatInteger(documents)],
    ];
    return [
      request.by && [
        createElement("p", { class: "summary" }, response.summary),
        createFigure("scores", request, `Mean scores by ${request.by}`),
        createDesignNote(context),
      ],
      createHint(
        "A score is 100 times the mean cosine of a document's words with the scale, and the " +
          "average text scores about 0. Read both ends to check that it measures what you intend.",
      ),
      createMatchList(response, actions),
      response.measures.map(({ name, low, high }) =>
        createElement(
          "div",
          { class: "cards ends" },
          createEndCard("Lowest", name, low, actions),
          createEndCard("Highest", name, high, actions),
        ),
      ),
      request.by && createTable(columns, response.means),
    ];
  },
};

function createEndCard(title, measure, { documents, passages }, actions) {
  const createScore = (score, error = null) =>
    createElement(
      "small",
      {},
      formatDecimal(score, 2),
      error !== null && ` (SE ${formatDecimal(error, 2)})`,
    );
  const createDocumentItem = ({ document, title, score, standard_error: error }) =>
    createElement(
      "li",
      {},
      createSourceButton({ document }, title, actions),
      createScore(score, error),
    );
  const createPassageItem = ({ document, title, text }) =>
    createElement(
      "li",
      {},
      createElement("span", { dir: "auto" }, text),
      createSourceButton({ document, passage: text }, title, actions),
    );
  return createElement(
    "div",
    { class: "card" },
    createElement("h3", {}, title, createElement("small", {}, createWordElement(measure))),
    createElement("h4", {}, "Documents"),
    createExpandableList("ranked-documents", documents, INITIAL_DOCUMENT_COUNT, (rows) =>
      rows.map(createDocumentItem),
    ),
    createElement("h4", {}, "Passages"),
    createElement("ul", { class: "snippets passages" }, passages.map(createPassageItem)),
  );
}
