// Renders the page from the view state. The view, the URL and the displayed map are always
// consistent, because a map change is committed to the view only after its data has loaded.

import { createAnalysisRenderer } from "../analysis/pane.js";
import { createSidebarRenderer } from "../analysis/sidebar.js";
import { getElement, renderOnChange } from "../dom.js";
import { escapeInvisible, formatCount, fromQuery } from "../format.js";
import { WordMap } from "../map/map.js";
import { findHighlights, NO_HIGHLIGHTS } from "../map/overlay.js";
import { renderAxisForm, validateAxisForm } from "../panel/axis_form.js";
import { renderNeighbors, renderSimilarDocuments } from "../panel/neighbors.js";
import { renderLoadWarnings, renderOverview, renderSelection } from "../panel/overview.js";
import { loadWithRetry, showNotification, showProgress } from "../panel/progress.js";
import {
  createColorSelectRenderer,
  renderBreadcrumbs,
  renderCoordinates,
  renderLegend,
  renderToolbar,
} from "../panel/toolbar.js";
import { initializeStartScreen } from "../start/open_file.js";
import { createActions } from "./actions.js";
import {
  DEFAULT_NEIGHBOR_COUNT,
  loadAnalysis,
  loadLegend,
  loadMap,
  loadNeighbors,
  loadRegionWords,
  loadShifts,
} from "./queries.js";
import { getJson } from "./requests.js";
import {
  DEFAULT_MAP_STATE,
  dropUnknownFields,
  getLayout,
  isDeepEqual,
  readViewFromUrl,
  writeViewToUrl,
} from "./view.js";

const EXPANDED_NEIGHBOR_COUNT = 100;
const SLOW_METHOD_NAMES = { tsne: "t-SNE", umap: "UMAP" };
const CAMERA_DEBOUNCE_MS = 200;
const HIGHLIGHT_PADDING_FACTOR = 1.35;
const MAX_HIGHLIGHT_ZOOM = 200;

export class Controller {
  /** The response of the `info` endpoint, or null until it has loaded. */
  info = null;
  view = null;
  selectedWords = null;
  actions = createActions(this);
  /** The view whose map is loading. */
  #pendingView = null;
  /** The map state that is being restored from the URL, or null. */
  #restoringMapState = null;
  /** Whether the URL holds a view that is not displayed, which the camera must not overwrite. */
  #isUrlProtected = false;
  /** Whether the user searched while a map was loading, so that the camera must follow. */
  #hasPendingSearch = false;
  /** The query whose neighbor list the user has expanded. */
  #expandedQuery = null;
  #infoPromise = null;
  #cameraTimer = 0;
  #renderAnalysis = createAnalysisRenderer(this);
  #renderColorSelect = createColorSelectRenderer(this);
  #renderSidebar = createSidebarRenderer(this);

  constructor() {
    this.map = new WordMap(getElement("map"), [getElement("tools")], {
      onCameraMove: () => this.#scheduleCameraSave(),
      onDraw: (activeIndex) => renderCoordinates(this.map, activeIndex),
    });
  }

  /** The index of the model that word queries use. The document map uses the first model. */
  get modelIndex() {
    return this.view.model === 1 ? 1 : 0;
  }

  /** Restore the view from the URL. If its map fails to load, the history entry is kept as it is. */
  async restoreFromUrl() {
    const { mapState, queryState } = readViewFromUrl();
    this.view = { ...(this.view ?? { ...mapState, ...DEFAULT_MAP_STATE }), ...queryState };
    this.#restoringMapState = mapState;
    this.#isUrlProtected = true;
    this.#hasPendingSearch = false;
    getElement("query").value = queryState.query;
    this.info ??= await (this.#infoPromise ??= this.#loadInfo());
    if (!this.info || this.#restoringMapState !== mapState) return;
    const { corpus, models } = this.info;
    const isModelAvailable = mapState.model === "documents" ? corpus : models[mapState.model];
    if (!isModelAvailable) mapState.model = 0;
    this.view = dropUnknownFields(this.view, corpus);
    this.#render("none");
    const error = await this.changeMap(mapState, { isRestoring: true });
    if (!error) return;
    if (!this.map.data) {
      await this.changeMap(DEFAULT_MAP_STATE, { isRestoring: true, keepsUrl: true });
    }
    this.#handleMapError(error, mapState);
  }

  /** Resolve to the `info` response, or to null if the user has yet to open a file. */
  async #loadInfo() {
    const info = await loadWithRetry(() => getJson("info"), {
      container: getElement("progress"),
      endpoint: "info",
      caption: "Loading…",
    });
    if (info.max_upload_bytes) initializeStartScreen(info);
    if (!info.models.length) return null;
    renderLoadWarnings(info.warnings);
    return info;
  }

  /**
   * Apply changes that need no new map data.
   * `cameraMotion` is how the camera moves to the query's result: "none", "jump" or "animate".
   */
  updateView(changes, cameraMotion = "none", { replace = false } = {}) {
    this.#saveCamera();
    this.view = { ...this.view, ...changes };
    if (cameraMotion !== "none" && (this.#pendingView || this.#restoringMapState)) {
      this.#hasPendingSearch = true;
    }
    writeViewToUrl({ ...this.view, ...this.#restoringMapState }, { replace });
    this.#isUrlProtected = Boolean(this.#restoringMapState);
    if ("query" in changes) getElement("query").value = changes.query;
    showNotification("");
    if (this.info) this.#render(cameraMotion);
  }

  /** Load another map and then apply `changes`. On failure, keep the view and return the error. */
  async changeMap(changes, { isRestoring = false, keepsUrl = false } = {}) {
    if (!this.info) return;
    const requestedView = { ...this.view, ...changes };
    this.#pendingView = requestedView;
    this.#restoringMapState = isRestoring ? changes : null;
    showNotification("");
    renderToolbar(this.info, requestedView, this.actions);
    renderAxisForm(requestedView);
    const result = await showProgress(loadMap(requestedView), {
      container: getElement("progress"),
      endpoint: "map",
      caption: this.#getProgressCaption(requestedView),
    });
    await this.map.waitForLasso();
    if (this.#pendingView !== requestedView) return;
    this.#pendingView = null;
    this.#restoringMapState = null;
    if (result instanceof Error) {
      if (!isRestoring) this.#handleMapError(result, requestedView);
      return result;
    }
    this.#commitMap(result, changes, { isRestoring, keepsUrl });
  }

  showMoreNeighbors() {
    this.#expandedQuery = this.view.query;
    this.#render("none");
  }

  #commitMap(data, changes, { isRestoring, keepsUrl }) {
    const isNewMap = data !== this.map.data;
    this.#saveCamera();
    const view = { ...this.view, ...changes };
    if (!isRestoring) {
      // A selection is a set of words, so it survives a layout change. The camera does not.
      if (isNewMap) view.camera = null;
      const hasSameWords =
        view.model === this.view.model && isDeepEqual(view.region, this.view.region);
      if (!hasSameWords) view.lasso = null;
    }
    this.view = view;
    this.#isUrlProtected = keepsUrl;
    if (!keepsUrl) writeViewToUrl(view, { replace: isRestoring });
    showNotification([data.note ?? [], data.warnings].flat().join(" "));
    if (isNewMap) this.map.setData(data);
    const shouldResetCamera = isNewMap || isRestoring;
    if (shouldResetCamera) this.map.camera.jumpTo(view.camera ?? this.map.camera.computeFit(data));
    const isDefaultCamera = shouldResetCamera && !view.camera && !view.region.length;
    this.#render(isDefaultCamera || this.#hasPendingSearch ? "jump" : "none");
    this.#hasPendingSearch = false;
  }

  #getProgressCaption({ method, region, model }) {
    const methodName = SLOW_METHOD_NAMES[method];
    if (!methodName) return "Drawing the map…";
    const wordCount = this.info.models[model]?.words;
    const subject = region.length || !wordCount ? "the map" : formatCount(wordCount, "word");
    return `Projecting ${subject} with ${methodName}. This can take a minute…`;
  }

  /** Revert the controls to the current view, and report `error`. */
  async #handleMapError(error, requestedView) {
    renderToolbar(this.info, this.view, this.actions);
    this.#hasPendingSearch = false;
    const isAxisEdit = requestedView.method === "axes" && requestedView.model === this.view.model;
    renderAxisForm(isAxisEdit ? requestedView : this.view);
    if (error.cancelled) return;
    const isReportedInForm =
      isAxisEdit && error.isPermanent && !(await validateAxisForm(this.modelIndex));
    if (isReportedInForm) return;
    showNotification(`${error.isStopped ? "" : "Cannot draw the map: "}${error.message}`, "error");
  }

  /** Render each section when its data arrives, unless the view has changed by then. */
  #render(cameraMotion) {
    const { info, view, actions } = this;
    const { query, model, region, lasso, lassoLayout, colorField, colorBins } = view;
    const titleParts = [query, info.models[this.modelIndex].name, "wordvane"];
    document.title = titleParts.filter(Boolean).map(escapeInvisible).join(" · ");
    const topn = this.#expandedQuery === query ? EXPANDED_NEIGHBOR_COUNT : DEFAULT_NEIGHBOR_COUNT;
    this.#renderResults({ query, documentName: view.document, model, topn });
    if (info.corpus) {
      this.#renderSidebar();
      this.#renderAnalysis();
    }
    if (!this.map.data) return;
    const layout = getLayout(view);
    renderBreadcrumbs(view, actions);
    this.#renderColorSelect({ colorField, colorBins });
    this.#renderHighlights(topn, cameraMotion);
    this.#renderSelection({ model, region, lasso, lassoLayout, layout });
    // New map data clears the map's legend, so a layout change must render it again.
    this.#renderLegend({ model, region, colorField, colorBins, layout });
    this.#renderOverview({ model, region });
  }

  #renderResults = renderOnChange(async ({ query, documentName, model, topn }, isStale) => {
    const { models, corpus } = this.info;
    const documentResult =
      documentName &&
      (await loadAnalysis("document", { name: documentName }).catch((error) => error));
    const loadResult = (_, index) => loadNeighbors(query, index, topn).catch((error) => error);
    const results = await Promise.all(query ? models.map(loadResult) : []);
    if (isStale()) return;
    const isExpanded = topn !== DEFAULT_NEIGHBOR_COUNT;
    const canExpand = !isExpanded && models[this.modelIndex].words > topn + 1;
    if (documentResult) renderSimilarDocuments(documentResult, this.actions);
    else renderNeighbors({ models, corpus, query, model, results, canExpand }, this.actions);
    if (!isExpanded) getElement("panel").scrollTop = getElement("selection").offsetHeight;
  });

  #renderSelection = renderOnChange(
    async ({ model, region, lasso, lassoLayout, layout }, isStale) => {
      const selectedRegion = [...region, { ...lassoLayout, lasso }];
      const words = lasso && (await loadRegionWords(model, selectedRegion).catch(() => null));
      if (isStale()) return;
      const { map } = this;
      this.selectedWords = words;
      const wordSet = new Set(words);
      const isSelected = (index) => wordSet.has(map.data.words[index]);
      const indices = words && [...map.data.words.keys()].filter(isSelected);
      map.dimAllExcept(indices);
      map.update({ lasso: isDeepEqual(lassoLayout, layout) ? lasso : null });
      renderSelection(indices, map.data, this.actions);
      if (words) getElement("panel").scrollTop = 0;
    },
  );

  #renderLegend = renderOnChange(async ({ model, region, colorField, colorBins }, isStale) => {
    renderLegend(null, this.actions);
    this.map.update({ legend: null });
    const legend = await loadLegend(model, region, colorField, colorBins).catch((error) => error);
    if (isStale()) return;
    if (legend instanceof Error) return showNotification(legend.message, "error");
    this.map.update({ legend });
    renderLegend(legend, this.actions);
    if (legend.warnings) showNotification(legend.warnings.join(" "));
  });

  #renderOverview = renderOnChange(async ({ model, region }, isStale) => {
    const props = { info: this.info, model, region, words: this.map.data.words };
    renderOverview(props, this.actions);
    if (this.info.models.length === 1) return;
    const shifts = await loadShifts().catch((error) => error);
    if (!isStale()) renderOverview({ ...props, shifts }, this.actions);
    if (shifts.warnings) renderLoadWarnings([...this.info.warnings, ...shifts.warnings]);
  });

  /** Load the {terms, neighbors} to highlight, which are words or documents. */
  async #loadHighlightedItems(topn) {
    const { query, model, document: name } = this.view;
    if (model === "documents" && name) return loadAnalysis("document", { name });
    if (!query) return null;
    if (model === "documents") return loadAnalysis("documents", { word: fromQuery(query) });
    return loadNeighbors(query, model, topn);
  }

  async #renderHighlights(topn, cameraMotion) {
    const { map, view } = this;
    const { camera, data } = map;
    const result = await this.#loadHighlightedItems(topn).catch(() => null);
    if (view !== this.view) return;
    const highlights = result ? findHighlights(result, data.words) : NO_HIGHLIGHTS;
    map.update({ highlights, hoveredIndex: -1 });
    const isInVocabulary = result?.terms?.some(({ composed }) => !composed);
    if (view.region.length && isInVocabulary && !highlights.terms.length) {
      showNotification(`${escapeInvisible(view.query || view.document)} is outside this region.`);
    }
    const indices = [...highlights.terms, ...highlights.neighbors];
    if (cameraMotion === "none" || !indices.length) return;
    const points = { x: indices.map((i) => data.x[i]), y: indices.map((i) => data.y[i]) };
    const [x, y, span] = camera.computeFit(points, HIGHLIGHT_PADDING_FACTOR);
    const position = [x, y, Math.max(span, camera.defaultSpan / MAX_HIGHLIGHT_ZOOM)];
    if (cameraMotion === "jump") camera.jumpTo(position);
    else camera.animateTo(position);
  }

  #scheduleCameraSave() {
    clearTimeout(this.#cameraTimer);
    this.#cameraTimer = setTimeout(() => this.#saveCamera(), CAMERA_DEBOUNCE_MS);
  }

  /** Write the camera position to the view and to the current history entry. */
  #saveCamera() {
    if (this.#isUrlProtected || !this.map.data) return;
    const { camera } = this.map;
    this.view.camera = camera.targetPosition.map((value) => camera.roundCoordinate(value));
    writeViewToUrl(this.view, { replace: true });
  }
}
