// A document's fields and text.

import { createElement } from "../../dom.js";
import { createHint } from "../../panel/components.js";
import { formatFieldValue } from "../components.js";

export const documentView = {
  name: "document",
  endpoint: "document",
  caption: "Opening…",
  getLabel: () => "Document",

  getRequest: ({ view }) => ({
    name: view.document,
    passage: view.passage || undefined,
    repeat: Number(view.repeat) || undefined,
  }),

  createContent({ response: { fields, text, mark, start, is_cut: isTruncated } }) {
    const fieldElements = Object.entries(fields).map(([name, value], index) => [
      index ? " · " : "",
      createElement("bdi", {}, `${name}: ${formatFieldValue(value)}`),
    ]);
    return [
      createHint(fieldElements),
      start > 0 && createHint("The start of the document is omitted."),
      createElement(
        "p",
        { class: "document-text", dir: "auto" },
        mark ? markRange(text, mark) : text,
      ),
      isTruncated && createHint("The document is truncated here."),
    ];
  },
};

/** Split `text` around a mark. The server counts code points, whereas strings index code units. */
function markRange(text, [start, stop]) {
  const codePoints = [...text];
  const slice = (...range) => codePoints.slice(...range).join("");
  return [slice(0, start), createElement("mark", {}, slice(start, stop)), slice(stop)];
}
