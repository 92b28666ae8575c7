// The tab that compares a term's use between the groups or periods of a field.

import { createElement } from "../../dom.js";
import { escapeInvisible, formatCount } from "../../format.js";
import { createErrorMessage, createHint, createWarning } from "../../panel/components.js";
import {
  createCard,
  createDesignNote,
  createFigure,
  createMatchList,
  createTextForm,
} from "../components.js";
import { createGroupSelect, getContrastRequest, getRegressionDesign } from "../design.js";
import { createVerdict } from "../verdict.js";

export const trendView = {
  name: "groups",
  endpoint: "trend",
  caption: "Collecting its occurrences…",
  getLabel: ({ by }) => `By ${escapeInvisible(by)}`,
  getRequest: ({ word, view }) => ({
    word,
    ...getRegressionDesign(view),
    measure: view.measure || null,
  }),

  createControls: ({ view, corpus, actions }) => [
    createTextForm({
      name: "measure",
      label: "Chart its similarity to words, or its position on an axis",
      placeholder: "war, peace  or  war -> peace",
      value: view.measure,
      buttonLabel: "Draw",
      onSubmit: (measure) => actions.updateView({ measure }),
    }),
    createGroupSelect(corpus, getRegressionDesign(view), actions),
  ],

  createContent(context) {
    const { view, request, response, actions } = context;
    const chart = createChart(context);
    const cards = createPeriodCards(response, actions);
    return [
      createMatchList(response, actions),
      createVerdict({
        query: request.word,
        terms: response.matches.map(({ term }) => term),
        contrastRequest: getContrastRequest(view),
      }),
      response.is_ordered || request.measure ? [chart, cards] : [cards, chart],
      createDesignNote(context),
    ];
  },
};

function createChart({ request, response }) {
  if (response.measure_error) return createErrorMessage(response.measure_error);
  if (!response.has_figure) return null;
  return [
    request.measure
      ? createElement("p", { class: "summary" }, response.summary)
      : createWarning(
          "These words were picked for falling and rising most, so the chart overstates the " +
            "change and is no test. Type your own above.",
        ),
    createFigure("trend", request, `${request.word} by ${request.by}`),
  ];
}

function createPeriodCards({ periods, matches }, actions) {
  const cards = periods.map((period) => {
    const { term, group, label, uses, documents } = period;
    const isDistinctive = (word) =>
      periods.every(
        (other) => other === period || other.term !== term || !other.neighbors.includes(word),
      );
    const title = [matches.length > 1 && term, group, label].filter(Boolean).join(" · ");
    const subtitle = `${formatCount(uses, "occurrence")} in ${formatCount(documents, "document")}`;
    return createCard(period, { title, subtitle, isDistinctive }, actions);
  });
  return [
    createHint(
      "The words nearest to its contexts, in bold where no other group has them, and typical " +
        "sentences.",
    ),
    createElement("div", { class: "cards" }, cards),
  ];
}
