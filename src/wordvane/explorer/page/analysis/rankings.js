// The sidebar's two rankings: the words that a group uses more, and those it uses differently.

import { createElement, createWordElement } from "../dom.js";
import {
  formatCount,
  formatDecimal,
  formatInteger,
  formatProbability,
  toQuery,
} from "../format.js";
import {
  createExpandableList,
  createHint,
  createListItem,
  createWarnings,
  createWordList,
} from "../panel/components.js";
import { formatSamplingUnit } from "./design.js";
import { createExportControls } from "./exports.js";
import { formatEffect } from "./verdict.js";

const INITIAL_EFFECT_COUNT = 30;
const INITIAL_KEYWORD_COUNT = 12;
const MAX_LISTED_GROUPS = 4;

/** Create the parts above and below a ranking: its summary, and what is needed to interpret it. */
function createRanking(result, { summary, explanation, list }, actions) {
  const { request, response } = result;
  return [
    createElement("p", {}, createElement("b", {}, summary)),
    createElement("p", { class: "muted sampling-unit" }, formatSamplingUnit(request, response)),
    createWarnings(response.warnings),
    createElement(
      "details",
      {},
      createElement("summary", {}, "How to read this"),
      createHint(explanation),
    ),
    createExportControls(result, actions),
    list,
  ];
}

export function createKeywordsView(result, actions) {
  const { groups, keyword_count: keywordCount, word_count: wordCount } = result.response;
  const summary = keywordCount
    ? `${formatInteger(keywordCount)} of ${formatCount(wordCount, "word")} ${keywordCount === 1 ? "is" : "are"} used more by a group.`
    : `None of ${formatCount(wordCount, "word")} is used more than chance would explain.`;
  const explanation =
    "The number is how many times as often the group uses the word as the other groups do. " +
    `Only words with q < ${result.response.discovery} are listed. Click one for its frequency.`;
  const createItem = (keyword) => createKeywordItem(keyword, result.request, actions);
  const list = groups
    .filter(({ count }) => keywordCount && (count || groups.length <= MAX_LISTED_GROUPS))
    .map(({ label, count, keywords }) =>
      createElement(
        "div",
        {},
        createElement(
          "h4",
          {},
          createWordElement(label),
          " ",
          createElement("small", {}, formatCount(count, "word")),
        ),
        createExpandableList("keywords", keywords, INITIAL_KEYWORD_COUNT, (rows) =>
          rows.map(createItem),
        ),
      ),
    );
  return createRanking(result, { summary, explanation, list }, actions);
}

function createKeywordItem(keyword, { by }, actions) {
  const { word, log_ratio: logRatio, low, high, q, rate, other_rate: otherRate } = keyword;
  const formatRatio = (logValue) => formatDecimal(2 ** logValue, logValue < Math.log2(10) ? 1 : 0);
  const interval =
    high === null ? `at least ${formatRatio(low)}` : `${formatRatio(low)} to ${formatRatio(high)}`;
  const changes = { tab: "frequency", over: by, overBins: "" };
  const properties = {
    title:
      `${formatDecimal(rate, 2)} against ${formatDecimal(otherRate, 2)} per 10,000 tokens ` +
      `(95% confidence interval of the ratio: ${interval}), q = ${formatProbability(q)}`,
    onclick: () => actions.setQuery(toQuery(word), "animate", changes),
  };
  return createListItem(
    { properties, value: word, onHover: actions.hoverWord },
    createWordElement(word),
    createElement("small", {}, otherRate ? `${formatRatio(logRatio)}×` : "only here"),
  );
}

export function createEffectsView(result, actions) {
  const { differences, groups, effect_name: effectName, discovery: qThreshold } = result.response;
  const significantCount = differences.filter(({ q }) => q < qThreshold).length;
  const wordCount = formatCount(differences.length, "word");
  const summary = significantCount
    ? `${formatInteger(significantCount)} of ${wordCount} ${significantCount === 1 ? "differs" : "differ"} by more than chance would explain.`
    : `None of ${wordCount} differs by more than chance would explain.`;
  const explanation = [
    `Each effect is a ${effectName}, and the bar is its 95% confidence interval. `,
    `A hollow dot could be chance (q ≥ ${qThreshold}). Click a word for its evidence. `,
    groups.length <= MAX_LISTED_GROUPS && ["Groups: ", createWordList(groups), ". "],
    `${result.response.summary}.`,
  ];
  const list = createExpandableList("effects", differences, INITIAL_EFFECT_COUNT, (rows) =>
    createEffectItems(rows, qThreshold, actions),
  );
  return createRanking(result, { summary, explanation, list }, actions);
}

/** Create a forest plot: each word's effect and confidence interval on a common scale. */
function createEffectItems(differences, qThreshold, actions) {
  const scaleMin = Math.min(0, ...differences.map(({ low }) => low));
  const scaleRange = Math.max(...differences.map(({ high }) => high)) - scaleMin || 1;
  const toPercentage = (value) => `${(100 * (value - scaleMin)) / scaleRange}%`;
  return differences.map((difference) => {
    const { word, effect, low, high, q } = difference;
    const properties = {
      class: q < qThreshold ? "" : "not-significant",
      title: `${formatEffect(difference)}, q = ${formatProbability(q)}`,
      onclick: () => actions.setQuery(toQuery(word), "animate", { tab: "" }),
    };
    const errorBar = createElement("i", {
      "--low": toPercentage(low),
      "--high": toPercentage(high),
      "--effect": toPercentage(effect),
    });
    return createListItem(
      { properties, value: word, onHover: actions.hoverWord },
      createWordElement(word),
      errorBar,
      createElement("small", {}, formatDecimal(effect, 2)),
    );
  });
}
