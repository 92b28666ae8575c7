// The analysis pane below the map: the tabs of a search, the document scores, or a document's text.

import {
  createElement,
  createWordElement,
  getElement,
  renderOnChange,
  setContent,
  setFormContent,
} from "../dom.js";
import { fromQuery } from "../format.js";
import {
  createButton,
  createClosableHeading,
  createHint,
  createWarnings,
} from "../panel/components.js";
import { loadWithRetry } from "../panel/progress.js";
import { DEFAULT_NEIGHBOR_COUNT, loadAnalysis, loadNeighbors } from "../state/queries.js";
import { cancelRequests } from "../state/requests.js";
import { SCORES_TAB } from "../state/view.js";
import { createExportControls } from "./exports.js";
import { documentView } from "./views/document.js";
import { frequencyView } from "./views/frequency.js";
import { scoresView } from "./views/scores.js";
import { sensesView } from "./views/senses.js";
import { sentencesView } from "./views/sentences.js";
import { trendView } from "./views/trend.js";

// Each view has:
//   name            its value of the view state's `tab`
//   endpoint        the endpoint that it shows, and a progress `caption`
//   getLabel(view)  the label of its tab
//   getRequest(context)      its request, or null if the user has yet to complete it
//   createControls(context)  optional inputs, which stay usable while it loads or after an error
//   createContent(context)   its content
// The context has `view`, `corpus`, `actions` and `word`, and then `request` and `response`.
const SEARCH_VIEWS = [trendView, sentencesView, frequencyView, sensesView];
const EXPANDED_CLASS = "analysis-expanded";

function listTabs({ query, by, document: documentName }) {
  if (!query || documentName) return [];
  return SEARCH_VIEWS.filter((paneView) => by || paneView !== trendView);
}

function selectPaneView(view) {
  if (view.document) return documentView;
  if (view.tab === SCORES_TAB && !view.query) return scoresView;
  const tabs = listTabs(view);
  return tabs.find(({ name }) => name === view.tab) ?? tabs[0];
}

/** Return a function that renders the pane from the controller's view. */
export function createAnalysisRenderer(controller) {
  const { actions } = controller;
  const container = getElement("analysis-result");
  /** The scroll position of each content that has been shown, so that Back returns to it. */
  const scrollPositions = new Map();
  let shownKey = null;
  let paneView = null;
  let context = null;

  const renderHeader = renderOnChange(({ title, tabs, activeTab }) => {
    const createTabButton = ({ name, label }) => {
      const onclick = () => actions.updateView({ tab: name });
      const properties = { value: name, title: label, "aria-pressed": `${name === activeTab}` };
      return createElement("button", { ...properties, onclick }, label);
    };
    const { classList } = document.body;
    const getToggleLabel = () => (classList.contains(EXPANDED_CLASS) ? "Show the map" : "Enlarge");
    const toggleExpanded = ({ target }) => {
      classList.toggle(EXPANDED_CLASS);
      target.textContent = getToggleLabel();
    };
    setContent(
      getElement("tabs"),
      createClosableHeading(createWordElement(title), actions.closePane, "Close the pane"),
      tabs.length &&
        createElement("div", { class: "segmented-control" }, tabs.map(createTabButton)),
      createButton("secondary", toggleExpanded, getToggleLabel()),
    );
  });

  const renderControls = renderOnChange(() => {
    setFormContent(getElement("analysis-controls"), paneView?.createControls?.(context));
  });

  /** Resolve to whether `query` is word arithmetic, as opposed to a term or a list of terms. */
  const isExpression = (query) =>
    loadNeighbors(query, controller.modelIndex, DEFAULT_NEIGHBOR_COUNT).then(
      ({ terms }) =>
        terms.length > 1 && (query.includes("+") || terms.some(({ weight }) => weight !== 1)),
      () => false,
    );

  const renderContent = renderOnChange(async ({ endpoint, request }, isStale) => {
    const [{ caption, createContent }, requestContext] = [paneView ?? {}, context];
    if (shownKey) scrollPositions.set(shownKey, container.scrollTop);
    shownKey = null;
    for (const other of [...SEARCH_VIEWS, scoresView]) cancelRequests(other.endpoint);
    setContent(container);
    if (!request) return;
    const { query } = context.view;
    const hasExpression = request.word && (await isExpression(query));
    if (isStale()) return;
    if (hasExpression) {
      const hint = createHint("An expression has no sentences. Click one of its nearest words.");
      return setContent(container, hint);
    }
    const load = () => loadAnalysis(endpoint, request);
    const response = await loadWithRetry(load, { container, endpoint, caption, isStale });
    if (!response) return;
    setContent(
      container,
      createWarnings(response.warnings),
      createContent({ ...requestContext, request, response }),
      response.recipe && createExportControls({ endpoint, request, response }, actions),
    );
    // A longer list of the same sentences keeps the position.
    shownKey = JSON.stringify([endpoint, { ...request, limit: 0 }]);
    restoreScrollPosition(container, scrollPositions.get(shownKey));
  });

  return () => {
    const { view, info } = controller;
    paneView = selectPaneView(view);
    context = { view, corpus: info.corpus, actions, word: fromQuery(view.query) };
    const request = paneView?.getRequest(context) ?? null;
    // This reads the scroll position of the previous content, so it precedes any change of layout.
    renderContent({ endpoint: paneView?.endpoint, request });
    getElement("analysis").hidden = !paneView;
    getElement("score").ariaPressed = String(paneView === scoresView);
    if (!paneView) document.body.classList.remove(EXPANDED_CLASS);
    renderHeader({
      title: view.query || (paneView?.getLabel(view) ?? ""),
      tabs: listTabs(view).map(({ name, getLabel }) => ({ name, label: getLabel(view) })),
      activeTab: paneView?.name,
    });
    renderControls({ name: paneView?.name, request, by: view.by });
  };
}

/** Scroll to `position`, or if it is undefined to the marked passage or the top. */
function restoreScrollPosition(container, position) {
  // In the stacked layout, the pane may be outside the viewport.
  getElement("analysis").scrollIntoView({ block: "nearest" });
  const passage = container.querySelector(".document-text mark");
  const passageTop = passage ? passage.offsetTop - container.clientHeight / 3 : 0;
  container.scrollTop = position ?? passageTop;
}
