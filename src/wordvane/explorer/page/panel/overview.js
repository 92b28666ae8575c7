// The overview section, which is shown without a query, and the lasso selection section.

import { createElement, getElement, setContent } from "../dom.js";
import { escapeInvisible, formatCount, formatInteger } from "../format.js";
import {
  createButton,
  createClosableHeading,
  createHint,
  createRow,
  createSection,
  createWarnings,
  createWordChips,
} from "./components.js";

const MAX_PREVIEW_COUNT = 12;
const EXAMPLE_QUERIES = ["coffee", "music", "Paris", "paris", "king - man + woman"];

/** Render the sizes of the model and the corpus, and example queries. */
export function renderOverview({ info, model, region, words, shifts }, actions) {
  const { corpus } = info;
  const { name, words: wordCount, dimensions } = info.models[model] ?? info.models[0];
  const isDocumentMap = model === "documents";
  const regionPrefix = region.length && !isDocumentMap ? `${formatInteger(words.length)} of ` : "";
  const modelSize = `${formatCount(wordCount, "word")} · ${formatCount(dimensions, "dimension")}`;
  const isOnMap = (query) => query.split(/ [-+] /).every((word) => words.includes(word));
  const examples = region.length ? [] : (corpus?.examples ?? EXAMPLE_QUERIES.filter(isOnMap));
  const instructions = isDocumentMap
    ? "Each point is a document, and nearby documents use similar words. Click one to read it."
    : `Click a word for its neighbors${corpus ? ", sentences and senses" : ""}. Zoom in for more labels.`;
  setContent(
    getElement("overview"),
    createElement(
      "div",
      {},
      createElement("h2", {}, escapeInvisible(name)),
      createHint(regionPrefix + modelSize),
      corpus && createHint(formatCorpusSummary(corpus, name)),
    ),
    createElement("p", {}, instructions),
    examples.length && createSection("Try", createWordChips(examples, actions)),
    shifts &&
      !region.length &&
      createSection("Most changed between the two models", createShiftList(shifts, actions)),
  );
}

/** Create the words of a `shifts` response, or the message of an Error. */
function createShiftList({ shifts, message }, actions) {
  if (!shifts) return createHint(message);
  return createWordChips(
    shifts.map(({ word }) => word),
    actions,
  );
}

/** Render the warnings about the models and the corpus, which stay visible in every view. */
export function renderLoadWarnings(warnings) {
  const container = getElement("load-warnings");
  const summary = createElement(
    "summary",
    {},
    `${formatCount(warnings.length, "warning")} about the data`,
  );
  setContent(container, warnings.length && [summary, createWarnings(warnings)]);
}

function formatCorpusSummary({ name, documents, tokens }, modelName) {
  const size = `${formatCount(documents, "document")} · ${formatCount(tokens, "token")}`;
  return name === modelName ? size : `${escapeInvisible(name)}: ${size}`;
}

/** Render the selection. `indices` index the map's `data`, and are null without a lasso. */
export function renderSelection(indices, data, actions) {
  const container = getElement("selection");
  if (!indices) return setContent(container);
  const noun = data.request.model === "documents" ? "document" : "word";
  const title = `${formatCount(indices.length, noun)} selected`;
  const heading = createClosableHeading(title, actions.clearLasso, "Clear the selection");
  if (!indices.length) {
    return setContent(container, heading, createHint("Draw the lasso around some points."));
  }
  const createChip = (index) =>
    createButton(
      "chip",
      () => actions.selectPoint(index),
      createElement("bdi", {}, data.getDisplayName(index)),
    );
  const omittedCount = indices.length - MAX_PREVIEW_COUNT;
  setContent(
    container,
    heading,
    createRow(
      indices.slice(0, MAX_PREVIEW_COUNT).map(createChip),
      omittedCount > 0 && createHint(`and ${formatInteger(omittedCount)} more`),
    ),
    createRow(
      createButton("primary", actions.openSelection, "Project again"),
      createButton("secondary", () => actions.exportSelection("csv"), "Save as CSV"),
      createButton("secondary", () => actions.exportSelection("safetensors"), "Save vectors"),
    ),
  );
}
