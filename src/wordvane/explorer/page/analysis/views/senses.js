// The Senses tab: the clusters of a term's occurrences.

import { createElement } from "../../dom.js";
import { formatCount, formatPercent } from "../../format.js";
import { createHint } from "../../panel/components.js";
import { createCard, createDesignNote, createFigure, createMatchList } from "../components.js";
import { getGrouping } from "../design.js";

export const sensesView = {
  name: "senses",
  endpoint: "senses",
  caption: "Clustering its occurrences…",
  getLabel: () => "Senses",
  getRequest: ({ word, view }) => (view.by ? { word, ...getGrouping(view) } : { word }),

  createContent(context) {
    const { request, response, actions } = context;
    const cards = response.senses.map((sense) => {
      const subtitle = `${formatPercent(sense.share)} · ${formatCount(sense.uses, "occurrence")}`;
      return createCard(sense, { title: sense.name, subtitle }, actions);
    });
    const hasMultipleSenses = cards.length > 1;
    return [
      createMatchList(response, actions),
      createElement("p", { class: "summary" }, response.summary),
      hasMultipleSenses &&
        createHint("Read the sentences to judge whether these are senses or only topics."),
      createElement("div", { class: "cards" }, cards),
      request.by &&
        hasMultipleSenses && [
          createFigure("senses", request, `The share of each sense by ${request.by}`),
          createDesignNote(context),
        ],
    ];
  },
};
