// The design of the analyses: the request arguments that a view holds, and the controls for them.

import { escapeInvisible } from "../format.js";
import { createSelect, toFieldOptions } from "../panel/components.js";
import { NO_CLUSTER } from "../state/view.js";

/** Return `by`, `bins` and `cluster`, which every analysis takes. */
export function getGrouping({ by, bins, cluster }) {
  return {
    by: by || null,
    bins: (by && bins) || null,
    cluster: cluster === NO_CLUSTER ? false : cluster || null,
  };
}

export const getContrastRequest = (view) => ({ ...getGrouping(view), controls: view.controls });

/** Return the arguments that trends and document scores share. */
export function getRegressionDesign(view) {
  const { by, group, controls } = view;
  return {
    ...getGrouping(view),
    group: (by && group !== by && group) || null,
    controls: by ? controls.filter((field) => field !== group) : [],
  };
}

/** Return the design of a frequency chart, which is over time unless the user chose otherwise. */
export function getFrequencyDesign(view, { bins: binChoices, time_field: timeField }) {
  const by = view.over || (Object.hasOwn(binChoices, view.by) ? view.by : timeField) || view.by;
  const bins = view.overBins || (by === view.by ? view.bins : "");
  return {
    ...getGrouping({ ...view, by, bins }),
    group: (view.group !== by && view.group) || null,
  };
}

/** Create a select of the periods or bin widths of `field`, or nothing if it has none. */
export function createBinsSelect({ corpus, field, value, defaultLabel = "automatic", onChange }) {
  const choices = Object.hasOwn(corpus.bins, field) ? corpus.bins[field] : [];
  if (!choices.length) return null;
  const isTime = field === corpus.time_field || choices.some((choice) => isNaN(choice));
  const formatWidth = (width) => (width === 1 ? "year" : `${width} years`);
  const formatChoice = (choice) => (isTime && !isNaN(choice) ? formatWidth(choice) : `${choice}`);
  const options = [["", defaultLabel], ...choices.map((item) => [`${item}`, formatChoice(item)])];
  return createSelect({
    name: "bins",
    label: isTime ? "Period" : "Bin width",
    options,
    value,
    onChange,
  });
}

/** Create a select of the field whose values each get a line, or nothing if there is none. */
export function createGroupSelect(corpus, { by, group }, actions) {
  const fields = corpus.series.filter((field) => field !== by);
  if (!by || !fields.length) return null;
  return createSelect({
    name: "group",
    label: "A line for each",
    options: toFieldOptions("(one line)", fields),
    value: group ?? "",
    onChange: (field) => actions.updateView({ group: field }),
  });
}

/** Describe the sampling unit that an analysis used, and how it was chosen. */
export function formatSamplingUnit(request, { cluster }) {
  if (cluster === null) return "Sampling unit: each document.";
  const field = escapeInvisible(cluster);
  return request.cluster
    ? `Sampling unit: ${field}.`
    : `Sampling unit: ${field}, chosen because documents that share one resemble each other.`;
}
