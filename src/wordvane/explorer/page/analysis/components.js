// Components that several views of the analysis pane share.

import { createElement, createWordElement, setContent } from "../dom.js";
import { formatDecimal, formatInteger, toQuery } from "../format.js";
import {
  createButton,
  createErrorMessage,
  createHint,
  createWarnings,
  createWordChips,
} from "../panel/components.js";
import { loadFigure } from "../state/queries.js";
import { formatSamplingUnit } from "./design.js";

const MAX_LISTED_FORMS = 12;
// A figure with many rows or panels would be illegible at the usual height.
const TALL_RATIO = 0.75;

export const formatFieldValue = (value) => (value === null ? "" : String(value));

export const formatInterval = ({ low, high }, digits) =>
  low === null
    ? "too few sources"
    : `${formatDecimal(low, digits)} to ${formatDecimal(high, digits)}`;

export const getSnippetText = ({ left, word, right }) => left + word + right;

export const createSentence = ({ left, word, right }) =>
  createElement("span", { dir: "auto" }, left, createElement("mark", {}, word), right);

/** Create a button that opens a document, at `passage` after `repeat` earlier copies of it. */
export const createSourceButton = ({ document, passage, repeat }, label, actions) =>
  createButton(
    "source",
    () => actions.openDocument(document, "animate", { passage, repeat }),
    label,
  );

/** Create a list of sentences, each with a button that names its document and opens it. */
function createSnippetList(snippets, actions) {
  const items = snippets.map((snippet) => {
    const source = { document: snippet.document, passage: getSnippetText(snippet) };
    const sourceButton = createSourceButton(source, snippet.title, actions);
    return createElement("li", {}, createSentence(snippet), " ", sourceButton);
  });
  return createElement("ul", { class: "snippets" }, items);
}

/** Create a figure that the server renders, so that it matches the exported file. */
export function createFigure(endpoint, request, altText) {
  const figure = createElement("figure", {}, createHint("Drawing the chart…"));
  loadFigure(endpoint, request).then(
    ({ blob, warnings }) => {
      const source = URL.createObjectURL(blob);
      const onload = ({ target }) => {
        URL.revokeObjectURL(source);
        figure.classList.toggle("tall", target.naturalHeight > TALL_RATIO * target.naturalWidth);
      };
      setContent(figure, createElement("img", { src: source, alt: altText, onload }));
      figure.after(...createWarnings(warnings));
    },
    ({ message }) => figure.replaceWith(createErrorMessage(message)),
  );
  return figure;
}

/** Create the card of a sense or a period, with its neighbors and example sentences. */
export function createCard({ neighbors, quotes }, { title, subtitle, isDistinctive }, actions) {
  return createElement(
    "div",
    { class: "card" },
    createElement("h3", {}, createWordElement(title), createElement("small", {}, subtitle)),
    createWordChips(neighbors, actions, isDistinctive),
    createSnippetList(quotes, actions),
  );
}

/** Create a table. `columns` maps each heading to the function that formats a row's cell. */
export function createTable(columns, rows) {
  const createRow = (tag, values) =>
    createElement(
      "tr",
      {},
      values.map((value) => createElement(tag, {}, createElement("bdi", {}, value))),
    );
  const usedColumns = columns.filter(([, format]) => rows.some((row) => format(row)));
  const formatRow = (row) => usedColumns.map(([, format]) => format(row));
  return createElement(
    "table",
    { class: "values" },
    createElement(
      "thead",
      {},
      createRow(
        "th",
        usedColumns.map(([heading]) => heading),
      ),
    ),
    createElement(
      "tbody",
      {},
      rows.map((row) => createRow("td", formatRow(row))),
    ),
  );
}

/** List the forms that each pattern or list matched, as buttons that search for one of them. */
export function createMatchList({ matches }, actions) {
  const isCompound = ({ term, forms }) =>
    forms.length && (forms.length > 1 || forms[0][0].toLowerCase() !== term.toLowerCase());
  const createChip = ([form, count]) =>
    createButton(
      "chip",
      () => actions.setQuery(toQuery(form)),
      createWordElement(form),
      " ",
      createElement("small", {}, formatInteger(count)),
    );
  return matches
    .filter(isCompound)
    .map(({ term, forms, count }) =>
      createElement(
        "div",
        { class: "row matches" },
        createHint(createWordElement(term), " matched"),
        forms.slice(0, MAX_LISTED_FORMS).map(createChip),
        count > MAX_LISTED_FORMS &&
          createHint(`and ${formatInteger(count - MAX_LISTED_FORMS)} more`),
      ),
    );
}

/** State the sampling unit, and whether the analysis ignores the fields that are held fixed. */
export function createDesignNote({ view, request, response }) {
  const ignoresControls = view.controls.length && !request.controls;
  return createElement(
    "p",
    { class: "muted sampling-unit" },
    formatSamplingUnit(request, response),
    request.controls?.length && [" Held fixed: ", request.controls.join(", "), "."],
    ignoresControls && " “Hold fixed” does not apply here.",
  );
}

/** Create a form with one text input, which submits its trimmed value. */
export function createTextForm({ name, label, placeholder, value, buttonLabel, onSubmit }) {
  const input = createElement("input", { name, value, placeholder, autocapitalize: "off" });
  const onsubmit = (event) => {
    event.preventDefault();
    onSubmit(input.value.trim());
  };
  return createElement(
    "form",
    { class: "measure", onsubmit },
    createElement("label", {}, createElement("span", {}, label), input),
    createElement("button", { class: "secondary" }, buttonLabel),
  );
}
