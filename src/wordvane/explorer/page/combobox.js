// Autocompletion for a text input, following the ARIA combobox pattern.

import { createElement, createWordElement } from "./dom.js";

let comboboxCount = 0;

/**
 * Add a completion list to `input`. `fetchCompletions(text, caret)` resolves to [{word, text}].
 * `onSelect` is called after a completion has been written to the input.
 */
export function addAutocomplete(input, fetchCompletions, onSelect = () => {}) {
  const id = `completions-${++comboboxCount}`;
  const listbox = createElement("ul", { role: "listbox", id, hidden: true });
  let completions = [];
  let activeIndex = -1;
  let latestRequestId = 0;
  input.after(listbox);
  Object.assign(input, { role: "combobox", ariaAutoComplete: "list", ariaExpanded: "false" });
  Object.assign(input, { autocomplete: "off", autocapitalize: "off", spellcheck: false });
  input.setAttribute("aria-controls", id);

  function setActiveIndex(index) {
    activeIndex = index;
    [...listbox.children].forEach((option, i) => (option.ariaSelected = String(i === index)));
    input.setAttribute("aria-activedescendant", listbox.children[index]?.id ?? "");
  }

  /** Cycle through the options and index -1, which stands for the text as typed. */
  function moveActiveIndex(step) {
    const positionCount = completions.length + 1;
    setActiveIndex(((activeIndex + 1 + step + positionCount) % positionCount) - 1);
  }

  function setCompletions(newCompletions) {
    completions = newCompletions;
    const options = completions.map(({ word }, index) =>
      createElement(
        "li",
        { role: "option", id: `${id}-${index}`, onclick: () => selectCompletion(index) },
        createWordElement(word),
      ),
    );
    listbox.replaceChildren(...options);
    listbox.hidden = !options.length;
    input.ariaExpanded = String(!listbox.hidden);
    setActiveIndex(-1);
  }

  function closeListbox() {
    latestRequestId++; // Discards the response to any pending request.
    setCompletions([]);
  }

  function selectCompletion(index) {
    input.value = completions[index].text;
    closeListbox();
    onSelect();
  }

  input.addEventListener("input", async () => {
    const requestId = ++latestRequestId;
    setActiveIndex(-1);
    // The server counts code points, whereas selectionEnd counts UTF-16 code units.
    const caret = [...input.value.slice(0, input.selectionEnd)].length;
    const result = await fetchCompletions(input.value, caret).catch(() => []);
    if (requestId === latestRequestId) setCompletions(result);
  });
  input.addEventListener("keydown", (event) => {
    if (event.isComposing) return;
    if (event.key === "Enter" && activeIndex < 0) return closeListbox();
    if (listbox.hidden) return;
    if (event.key === "ArrowDown") moveActiveIndex(1);
    else if (event.key === "ArrowUp") moveActiveIndex(-1);
    else if (event.key === "Enter") selectCompletion(activeIndex);
    else if (event.key === "Escape") closeListbox();
    else return;
    event.preventDefault();
  });
  input.addEventListener("blur", closeListbox);
  // Keeps the focus in the input while an option is clicked.
  listbox.addEventListener("mousedown", (event) => event.preventDefault());
}
