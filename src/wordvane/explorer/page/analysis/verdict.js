// The verdict on the queried terms: their contrast test, which follows the sidebar's request.

import { createElement, createWordElement, setContent } from "../dom.js";
import { escapeInvisible, formatDecimal, formatProbability } from "../format.js";
import { loadAnalysis } from "../state/queries.js";

/** The sidebar's latest request. */
let contrastPromise = new Promise(() => {});
let renderVerdict = () => {};

export const formatEffect = ({ effect, low, high }) =>
  `${formatDecimal(effect, 3)} ` +
  `(95% confidence interval ${formatDecimal(low, 3)} to ${formatDecimal(high, 3)})`;

/** Make the verdict follow a new `contrast` request of the sidebar, which is returned. */
export function trackContrast(promise) {
  contrastPromise = promise;
  renderVerdict();
  return promise;
}

/**
 * Create the verdict. `terms` are the corpus's names for the terms of `query`, which may differ
 * from the model's, such as in case.
 */
export function createVerdict({ query, terms, contrastRequest }) {
  const element = createElement("div", { class: "significance" });
  const showText = (text) => setContent(element, createElement("p", { class: "muted" }, text));

  async function render() {
    const promise = contrastPromise;
    showText("Testing whether its use differs…");
    try {
      const contrast = await promise;
      const isListed = (term) => contrast.differences.some(({ word }) => word === term);
      // Phrases, patterns and rare words are not in the sidebar's list.
      const isSeparate = !terms.every(isListed);
      const response = isSeparate
        ? await loadAnalysis("contrast", { ...contrastRequest, words: query })
        : contrast;
      if (promise !== contrastPromise) return;
      const createLine = (term) =>
        createElement(
          "p",
          {},
          createWordElement(term),
          formatResult(response, term, contrastRequest.by, isSeparate),
        );
      setContent(element, terms.map(createLine));
    } catch (error) {
      if (promise !== contrastPromise) return;
      const reason = error.cancelled ? "the comparison was canceled" : error.message;
      showText(`Not tested, so differences below may be chance: ${reason}.`);
    }
  }

  renderVerdict = () => element.isConnected && render();
  render();
  return element;
}

function formatResult({ differences, discovery: qThreshold }, term, field, isSeparate) {
  const difference = differences.find(({ word }) => word === term);
  if (!difference) return " has too few sources to test, so differences below may be chance.";
  const name = escapeInvisible(field);
  const conclusion =
    difference.q < qThreshold
      ? `its use differs by ${name}, more than chance would explain`
      : `no difference by ${name} was found, so those below could be chance`;
  const scope = isSeparate ? ", not adjusted for other words" : "";
  return `: ${conclusion}. Effect ${formatEffect(difference)}, q = ${formatProbability(difference.q)}${scope}.`;
}
