// The start screen: choose a file, check its first rows and field types, and open it.

import {
  createElement,
  createWordElement,
  getElement,
  setContent,
  setFormContent,
} from "../dom.js";
import { escapeInvisible, formatCount, formatInteger } from "../format.js";
import {
  createButton,
  createErrorMessage,
  createHint,
  createRow,
  createSelect,
  createWarnings,
  toFieldOptions,
} from "../panel/components.js";
import { showProgress } from "../panel/progress.js";
import { cancelRequests, postJson, uploadFile } from "../state/requests.js";

const BYTES_PER_MEGABYTE = 1e6;
const TYPE_OPTIONS = [
  ["category", "category"],
  ["categories", "several categories"],
  ["number", "number"],
  ["datetime", "date"],
  ["%d/%m/%Y", "date, day first"],
  ["%m/%d/%Y", "date, month first"],
  ["text", "free text or identifier"],
];

export const isStartScreenOpen = () => !getElement("start").hidden;

function setStartScreenOpen(isOpen) {
  getElement("start").hidden = !isOpen;
  document.body.classList.toggle("starting", isOpen);
}

/** Bind the start screen, and show it unless the explorer already has data. */
export function initializeStartScreen({ max_upload_bytes: maxBytes, models }) {
  const limit = `${formatInteger(maxBytes / BYTES_PER_MEGABYTE)} MB`;
  const input = getElement("file");
  const opener = new FileOpener();

  function selectFile(file) {
    if (!file) return;
    if (file.size <= maxBytes) return opener.upload(file);
    opener.reset(
      `${file.name} is larger than ${limit}. Start the explorer with ` +
        "wordvane explore --corpus FILE instead, which has no limit.",
    );
  }

  getElement("upload-limit").textContent = limit;
  input.addEventListener("change", () => {
    selectFile(input.files[0]);
    input.value = ""; // Otherwise choosing the same file again would fire no event.
  });
  getElement("start").addEventListener("dragover", (event) => event.preventDefault());
  getElement("start").addEventListener("drop", (event) => {
    event.preventDefault();
    selectFile(event.dataTransfer.files[0]);
  });
  getElement("open").hidden = false;
  getElement("open").addEventListener("click", () => setStartScreenOpen(true));
  getElement("leave-start").hidden = !models.length;
  getElement("leave-start").addEventListener("click", () => setStartScreenOpen(false));
  setStartScreenOpen(!models.length);
}

class FileOpener {
  #fileName = "";
  /** The arguments of `preview` and `open`. */
  #request = null;
  /** The last successful response of `preview`, which stays visible after an invalid choice. */
  #preview = null;
  #latestCallId = 0;

  reset(errorMessage = "") {
    this.#latestCallId++;
    this.#preview = null;
    setContent(getElement("preview"));
    setContent(getElement("start-status"), errorMessage && createErrorMessage(errorMessage));
  }

  async upload(file) {
    this.reset();
    this.#fileName = file.name;
    const response = await this.#waitForResponse(uploadFile(file), "upload", "Reading the file…");
    if (response) this.#loadPreview({ upload: response.upload, field_types: {} });
  }

  /** Resolve to the response, or to null if it failed or a later call has superseded it. */
  async #waitForResponse(promise, endpoint, caption) {
    const callId = ++this.#latestCallId;
    const container = getElement("start-status");
    setContent(container);
    const result = await showProgress(promise, { container, endpoint, caption });
    if (callId !== this.#latestCallId) return null;
    if (!(result instanceof Error)) return result;
    setContent(container, !result.cancelled && createErrorMessage(result.message));
    if (this.#preview) this.#render();
    return null;
  }

  async #loadPreview(request) {
    cancelRequests("preview");
    getElement("preview").querySelector(".primary")?.toggleAttribute("disabled", true);
    const preview = await this.#waitForResponse(
      postJson("preview", request),
      "preview",
      "Reading the file…",
    );
    if (!preview) return;
    this.#request = { ...request, column: preview.column };
    this.#preview = preview;
    this.#render();
  }

  async #open() {
    const promise = postJson("open", this.#request);
    if (!(await this.#waitForResponse(promise, "open", "Reading the text…"))) return;
    // The view in the URL belongs to the previous data.
    history.replaceState(null, "", location.pathname);
    location.reload();
  }

  #render() {
    const { column, columns, sheets, documents, fields, rows, warnings } = this.#preview;
    const { upload, sheet } = this.#request;
    const ambiguousFields = fields.filter((field) => field.is_ambiguous);
    const openButton = createButton("primary", () => this.#open(), "Explore");
    openButton.disabled = ambiguousFields.length > 0;
    const createCell = (value) =>
      createElement("td", { dir: "auto" }, createElement("div", {}, `${value ?? ""}`));
    const createRowElement = ({ text, values }) =>
      createElement("tr", {}, [text, ...values].map(createCell));
    const headerCells = [
      createElement("th", {}, createWordElement(column ?? "Text")),
      fields.map((field) => createElement("th", {}, this.#createTypeSelect(field))),
    ];
    setFormContent(
      getElement("preview"),
      createElement(
        "h3",
        {},
        createWordElement(this.#fileName),
        ` · ${formatCount(documents, "document")}`,
      ),
      createWarnings(warnings),
      createElement(
        "div",
        { class: "form-row" },
        sheets.length > 1 &&
          createSelect({
            name: "sheet",
            label: "Sheet",
            options: toFieldOptions("the longest", sheets),
            value: sheet ?? "",
            onChange: (name) => this.#loadPreview({ upload, sheet: name || null, field_types: {} }),
          }),
        columns.length &&
          createSelect({
            name: "column",
            label: "The text is in the column",
            options: toFieldOptions(null, columns),
            value: column,
            onChange: (name) => this.#loadPreview({ upload, sheet, column: name, field_types: {} }),
          }),
      ),
      fields.length &&
        createHint("Check the type of each field. The values are shown as they were understood."),
      createElement(
        "div",
        { class: "scrollable" },
        createElement(
          "table",
          {},
          createElement("thead", {}, createElement("tr", {}, headerCells)),
          createElement("tbody", {}, rows.map(createRowElement)),
        ),
      ),
      createRow(
        openButton,
        ambiguousFields.map(({ name }) =>
          createErrorMessage(
            `Choose whether the dates of ${escapeInvisible(name)} have the day or the month first.`,
          ),
        ),
      ),
    );
  }

  #createTypeSelect({ name, type, exclusion, is_ambiguous: isAmbiguous }) {
    const request = this.#request;
    const onChange = (value) =>
      this.#loadPreview({ ...request, field_types: { ...request.field_types, [name]: value } });
    const value = Object.hasOwn(request.field_types, name) ? request.field_types[name] : type;
    return [
      createSelect({
        name: `type-${name}`,
        label: escapeInvisible(name),
        options: TYPE_OPTIONS,
        value,
        onChange,
      }),
      exclusion && !isAmbiguous && type !== "text" && createHint(`Not compared: ${exclusion}`),
    ];
  }
}
