// Export controls for a result: its table, its figure, and the code that reproduces it.

import { createElement } from "../dom.js";
import { createHint, createRow } from "../panel/components.js";

const FIGURE_FORMATS = ["pdf", "png", "svg"];

/** Create the controls for the `response` that `endpoint` returned for `request`. */
export function createExportControls({ endpoint, request, response }, actions) {
  const { recipe: snippet, has_figure: hasFigure } = response;
  const createSaveButton = (format, label) => {
    const reportRequest = { call: endpoint, request, format };
    const saveReport = () => actions.downloadFile("report", reportRequest, endpoint);
    const title = format === "csv" ? "Save as CSV" : `Save the figure as ${label}`;
    return createElement(
      "button",
      { class: "secondary", value: format, title, onclick: saveReport },
      label,
    );
  };
  const copySnippet = async ({ target }) => {
    await navigator.clipboard.writeText(snippet.text);
    target.textContent = "Copied";
  };
  const environment =
    snippet.language === "shell"
      ? "a terminal, where the paths lead to your files"
      : "Python, where an undefined name stands for your own object";
  return createElement(
    "div",
    { class: "exports" },
    createRow(
      createSaveButton("csv", "Save table"),
      hasFigure && FIGURE_FORMATS.map((format) => createSaveButton(format, format.toUpperCase())),
    ),
    createElement(
      "details",
      {},
      createElement("summary", {}, "Reproduce this"),
      createHint(`Run this in ${environment}:`),
      createElement("pre", {}, snippet.text),
      createElement("button", { class: "secondary", value: "copy", onclick: copySnippet }, "Copy"),
    ),
  );
}
