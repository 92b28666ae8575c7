// The form for the four poles of the semantic axes.

import { createElement, getElement } from "../dom.js";
import { loadNeighbors } from "../state/queries.js";

export const poleInputs = [...getElement("axes").querySelectorAll("input")];

export function renderAxisForm({ method, axes }) {
  getElement("axes").hidden = method !== "axes";
  for (const [index, input] of poleInputs.entries()) {
    if (index < axes.length) input.value = axes[index];
    setInputError(input, "");
  }
}

/** Show each invalid pole's error below its input. Resolves to whether all poles are valid. */
export async function validateAxisForm(modelIndex) {
  const getErrorMessage = ({ value }) =>
    loadNeighbors(value, modelIndex, 1).then(
      () => "",
      ({ message }) => message,
    );
  const messages = await Promise.all(poleInputs.map(getErrorMessage));
  poleInputs.forEach((input, index) => setInputError(input, messages[index]));
  return !messages.some(Boolean);
}

function setInputError(input, message) {
  input.parentNode.querySelector(".error")?.remove();
  input.ariaInvalid = String(Boolean(message));
  if (!message) return;
  input.parentNode.append(createElement("p", { class: "error", role: "alert" }, message));
}
