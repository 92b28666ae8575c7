// The results section: the nearest neighbors of a query or of a document.

import { createElement, createWordElement, getElement, setContent } from "../dom.js";
import { escapeInvisible, formatCount, formatDecimal, toQuery } from "../format.js";
import {
  createButton,
  createClosableHeading,
  createErrorMessage,
  createHint,
  createListItem,
  createRow,
  createWarning,
} from "./components.js";

// A phrase, a pattern or a list, which the corpus can match although the model cannot.
const CORPUS_TERM_PATTERN = /[\s*,=]/;

/** Render one column per model. Each of `results` is a `neighbors` response or an Error. */
export function renderNeighbors({ models, corpus, query, model, results, canExpand }, actions) {
  const container = getElement("results");
  if (!results.length) return setContent(container);
  const activeModelTerms = results[model]?.terms;
  const terms = activeModelTerms ?? results.find((result) => result.terms)?.terms;
  const wordLists = results.map(({ neighbors = [] }) => neighbors.map(({ word }) => word));
  // `note` marks an out-of-vocabulary term. Its vector is inferred from subwords, so a difference
  // in neighbors would not indicate semantic change.
  const isComparable = results.length > 1 && results.every(({ terms, note }) => terms && !note);
  const sharedWords = new Set(
    isComparable ? wordLists[0].filter((word) => wordLists[1].includes(word)) : [],
  );
  const onSelect = (word) => actions.setQuery(toQuery(word));
  const columns = results.map((result, index) => {
    const title = models.length > 1 ? models[index].name : "Nearest words";
    return createElement(
      "div",
      {},
      (terms || models.length > 1) && createColumnHeading(title, Boolean(result.neighbors)),
      result.note && createOovWarning(result),
      result.neighbors
        ? createNeighborList(result.neighbors, { onSelect, sharedWords }, actions)
        : createQueryError(result, { query, corpus }, actions),
    );
  });
  const title = terms ? createExpression(terms) : createWordElement(query);
  const neighborCount = formatCount(wordLists[0].length, "neighbor");
  setContent(
    container,
    createClosableHeading(title, actions.clearQuery, "Clear the search"),
    isComparable &&
      createHint(`${sharedWords.size} of ${neighborCount} are in both models, and shown in bold.`),
    createElement("div", { class: "columns" }, columns),
    terms &&
      createRow(
        activeModelTerms &&
          createButton("primary", actions.openNeighborhood, "Map the neighborhood"),
        canExpand && createButton("secondary", actions.showMoreNeighbors, "More"),
      ),
  );
}

/** Render a `document` response, or an Error. */
export function renderSimilarDocuments(result, actions) {
  const content =
    result instanceof Error
      ? createErrorMessage(result.message)
      : [
          createColumnHeading("Similar documents", true),
          createNeighborList(result.neighbors, { onSelect: actions.openDocument }, actions),
        ];
  const title = createWordElement(result.title ?? "Document");
  setContent(
    getElement("results"),
    createClosableHeading(title, actions.clearQuery, "Close the document"),
    createElement("div", { class: "columns" }, createElement("div", {}, content)),
  );
}

function createColumnHeading(title, hasScores) {
  const scoreHeading = createElement("span", {}, hasScores && "cosine");
  return createElement("h3", {}, createWordElement(title), scoreHeading);
}

function createOovWarning({ terms, note }) {
  const oovWords = terms
    .filter(({ composed }) => composed)
    .map(({ word }) => `${escapeInvisible(word)}*`);
  const explanation = note.replace(/^\* ?/, "— ");
  return createWarning(createElement("bdi", {}, oovWords.join(", ")), ` ${explanation}`);
}

/** Create the nodes of an expression as the server parsed it. */
function createExpression(terms) {
  return terms.flatMap(({ word, weight, composed }, index) => {
    const plusSign = index ? " + " : "";
    const sign = weight < 0 ? " − " : plusSign;
    const factor = Math.abs(weight) === 1 ? "" : `${Math.abs(weight)} × `;
    const operator = createElement("span", { class: "operator" }, sign + factor);
    return [operator, createWordElement(word), composed && "*"];
  });
}

function createNeighborList(neighbors, { onSelect, sharedWords = new Set() }, actions) {
  const items = neighbors.map(({ word, score, title = word }) => {
    const properties = {
      class: sharedWords.has(word) ? "shared" : "",
      title: escapeInvisible(title),
      "--score": `${Math.max(0, score) * 100}%`,
      onclick: () => onSelect(word),
    };
    return createListItem(
      { properties, value: word, onHover: actions.hoverWord },
      createWordElement(title),
      createElement("small", {}, formatDecimal(score, 3)),
    );
  });
  return createElement("ol", { class: "neighbors" }, items);
}

/** Create an error message, with a button for each spelling suggestion. */
function createQueryError({ message, word, suggestions = [] }, { query, corpus }, actions) {
  const buttons = suggestions.map((suggestion) => {
    const applySuggestion = () => actions.setQuery(replaceWord(query, word, toQuery(suggestion)));
    return createButton("chip", applySuggestion, createWordElement(suggestion));
  });
  const explanation =
    corpus && CORPUS_TERM_PATTERN.test(word ?? "")
      ? createHint(
          "The model has no vector for a phrase or a pattern, but the corpus is searched for it.",
        )
      : createErrorMessage(message);
  return [explanation, createRow(buttons)];
}

/** Replace `word` in `query`, preferring a whole-word match: "ma" occurs twice in "woman - ma". */
function replaceWord(query, word, replacement) {
  const wholeWordStart = ` ${query} `.indexOf(` ${word} `);
  const start = wholeWordStart >= 0 ? wholeWordStart : query.indexOf(word);
  if (start < 0) return replacement;
  return query.slice(0, start) + replacement + query.slice(start + word.length);
}
