// The Frequency tab: the rate of each term over time, or by another field.

import { formatDecimal, formatInteger } from "../../format.js";
import { createSelect, toFieldOptions } from "../../panel/components.js";
import {
  createDesignNote,
  createFigure,
  createMatchList,
  createTable,
  formatInterval,
} from "../components.js";
import { createBinsSelect, createGroupSelect, getFrequencyDesign } from "../design.js";

export const frequencyView = {
  name: "frequency",
  endpoint: "frequencies",
  caption: "Counting its occurrences…",
  getLabel: () => "Frequency",
  getRequest: ({ word, view, corpus }) => ({ word, ...getFrequencyDesign(view, corpus) }),

  createControls({ view, corpus, actions }) {
    const design = getFrequencyDesign(view, corpus);
    return [
      corpus.fields.length &&
        createSelect({
          name: "over",
          label: "Over",
          options: toFieldOptions(design.by ? null : "choose a field", corpus.fields),
          value: design.by ?? "",
          onChange: (field) => actions.updateView({ over: field, overBins: "" }),
        }),
      createBinsSelect({
        corpus,
        field: design.by,
        value: view.overBins,
        defaultLabel: design.by === view.by && view.bins ? "as in the comparison" : "automatic",
        onChange: (value) => actions.updateView({ overBins: value }),
      }),
      createGroupSelect(corpus, design, actions),
    ];
  },

  createContent(context) {
    const { request, response, actions } = context;
    const columns = [
      ["Term", ({ term }) => response.matches.length > 1 && term],
      [request.by, ({ period }) => request.by && period],
      [request.group, ({ group }) => group],
      [`Per ${formatInteger(response.per)} tokens`, ({ rate }) => formatDecimal(rate, 2)],
      ["95% confidence interval", (row) => formatInterval(row, 2)],
      ["Occurrences (a repeated passage once)", ({ uses }) => formatInteger(Math.round(uses))],
      ["Documents in all", ({ documents }) => formatInteger(documents)],
    ];
    return [
      createMatchList(response, actions),
      request.by && createFigure("frequencies", request, `${request.word} by ${request.by}`),
      createDesignNote(context),
      createTable(columns, response.rows),
    ];
  },
};
