// The Sentences tab: a concordance.

import { createElement } from "../../dom.js";
import { formatCount, formatInteger } from "../../format.js";
import { createButton, createHint } from "../../panel/components.js";
import {
  createMatchList,
  createSentence,
  createSourceButton,
  formatFieldValue,
  getSnippetText,
} from "../components.js";

const DEFAULT_LIMIT = 50;
const EXPANDED_LIMIT = 1000;

export const sentencesView = {
  name: "sentences",
  endpoint: "sentences",
  caption: "Finding sentences…",
  getLabel: () => "Sentences",
  getRequest: ({ word, view }) => ({ word, limit: view.expanded ? EXPANDED_LIMIT : DEFAULT_LIMIT }),

  createContent({ request, response, actions }) {
    const { quotes: snippets, uses: occurrenceCount } = response;
    if (!snippets.length) return createHint("No sentence in the corpus contains this.");
    const isTruncated = occurrenceCount > snippets.length;
    const showMore = () => actions.updateView({ expanded: "1" }, "none", { replace: true });
    return [
      createMatchList(response, actions),
      createConcordance(snippets, formatCaption(response), actions),
      isTruncated && request.limit < EXPANDED_LIMIT && createButton("secondary", showMore, "More"),
      isTruncated && createHint("“Save table” saves every occurrence."),
    ];
  },
};

function formatCaption({ quotes, uses, is_lower_bound: isLowerBound }) {
  const total = `${isLowerBound ? "at least " : ""}${formatCount(uses, "occurrence")}`;
  return uses > quotes.length ? `The first ${formatInteger(quotes.length)} of ${total}` : total;
}

function createConcordance(snippets, caption, actions) {
  const createCells = (tag, values) =>
    values.map((value) => createElement(tag, { title: value }, createElement("bdi", {}, value)));
  const rows = snippets.map((snippet, index) => {
    const { document } = snippet;
    const passage = getSnippetText(snippet);
    // The same sentence may occur several times in a document.
    const isEarlierCopy = (other) =>
      other.document === document &&
      other.left.endsWith(snippet.left) &&
      other.word === snippet.word &&
      other.right.startsWith(snippet.right);
    const repeat = snippets.slice(0, index).filter(isEarlierCopy).length;
    return createElement(
      "tr",
      {},
      createElement("td", {}, createSentence(snippet)),
      createElement("td", {}, createSourceButton({ document, passage, repeat }, "Read", actions)),
      createCells("td", Object.values(snippet.fields).map(formatFieldValue)),
    );
  });
  const headerCells = createCells("th", [caption, "", ...Object.keys(snippets[0].fields)]);
  return createElement(
    "table",
    { class: "sentences" },
    createElement("thead", {}, createElement("tr", {}, headerCells)),
    createElement("tbody", {}, rows),
  );
}
