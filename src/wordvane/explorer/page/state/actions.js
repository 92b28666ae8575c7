// The user actions that the controls invoke.

import { downloadBlob, getElement } from "../dom.js";
import { toQuery } from "../format.js";
import { showNotification } from "../panel/progress.js";
import { getClusterMembers } from "./queries.js";
import { fetchFile } from "./requests.js";
import { getLayout, SCORES_TAB } from "./view.js";

// The state that belongs to one query or one document.
const CLEARED_QUERY = { query: "", document: "", passage: "", repeat: "", expanded: "" };

export function createActions(controller) {
  /** Narrow the map by one region step, which records the current layout. */
  function pushRegionStep(step, changes = {}) {
    const layout = getLayout(controller.view);
    const region = [...controller.view.region, { ...layout, ...step }];
    controller.changeMap({ ...layout, region, ...changes });
  }

  const actions = {
    updateView: (...args) => controller.updateView(...args),

    setQuery(query, cameraMotion = "animate", changes = {}) {
      controller.updateView({ ...CLEARED_QUERY, query, measure: "", ...changes }, cameraMotion);
    },

    clearQuery: () => actions.setQuery(""),

    openDocument(name, cameraMotion = "animate", { passage = "", repeat = "" } = {}) {
      controller.updateView({ ...CLEARED_QUERY, document: name, passage, repeat }, cameraMotion);
    },

    openScores() {
      actions.setQuery("", "none", { tab: SCORES_TAB });
      getElement("analysis").scrollIntoView({ block: "nearest" });
      getElement("analysis-controls").querySelector("input").focus();
    },

    /** Close the document or the query, which may reveal the scores, or else close the scores. */
    closePane() {
      const { query, document } = controller.view;
      actions.setQuery("", "none", query || document ? {} : { tab: "" });
    },

    compareByField(by) {
      const tab = controller.view.tab === SCORES_TAB ? SCORES_TAB : "";
      const cluster = controller.view.cluster === by ? "" : controller.view.cluster;
      const design = { by, cluster, bins: "", group: "", controls: [], over: "", overBins: "" };
      controller.updateView({ ...design, tab, measure: "" });
    },

    /** Query the word, or open the document, at `index` in the map data. */
    selectPoint(index, cameraMotion) {
      const word = controller.map.data.words[index];
      if (controller.view.model === "documents") actions.openDocument(word, cameraMotion);
      else actions.setQuery(toQuery(word), cameraMotion);
    },

    showMoreNeighbors: () => controller.showMoreNeighbors(),

    hoverWord(word) {
      const { map } = controller;
      map.update({ hoveredIndex: map.data?.words.indexOf(word) ?? -1 });
    },

    selectModel(model) {
      const { view } = controller;
      // Lasso and cluster steps are specific to one model. A neighborhood applies to both.
      const portableSteps = view.region.filter((step) => step.near && model !== "documents");
      controller.changeMap({ model, region: model === view.model ? view.region : portableSteps });
    },

    openCluster(cluster) {
      const name = controller.map.legend.clusters[cluster].words;
      const { colorField, colorBins } = controller.view;
      pushRegionStep({
        cluster,
        colour: colorField || undefined,
        bins: colorBins || undefined,
        name,
      });
    },

    openSelection() {
      const { lasso, lassoLayout, method } = controller.view;
      // Semantic axes do not depend on the word set, so they would give the same coordinates.
      const changes = { ...CLEARED_QUERY, method: method === "axes" ? "pca" : method };
      pushRegionStep({ ...lassoLayout, lasso }, changes);
    },

    setLasso: (lasso) => controller.updateView({ lasso, lassoLayout: getLayout(controller.view) }),

    clearLasso: () => controller.updateView({ lasso: null }),

    /** Map the query's neighbors. They come from the whole model, so they replace the region. */
    openNeighborhood() {
      const { view } = controller;
      const step = { ...getLayout(view.region[0] ?? view), near: view.query };
      controller.changeMap({ region: [step] });
    },

    /** Return to the region that consists of the first `depth` steps. */
    truncateRegion(depth) {
      const { region } = controller.view;
      controller.changeMap({ region: region.slice(0, depth), ...getLayout(region[depth]) });
    },

    /** Dim the points outside `cluster`, or none if it is null. */
    previewCluster(cluster) {
      const { map, view } = controller;
      if (view.lasso || !map.legend) return;
      map.dimAllExcept(cluster === null ? null : getClusterMembers(map.legend, cluster));
    },

    async downloadFile(endpoint, request, fileStem) {
      try {
        showNotification("Preparing the file…");
        const { blob, warnings } = await fetchFile(endpoint, request);
        downloadBlob(blob, `${fileStem}.${request.format}`);
        showNotification(warnings.join(" "));
      } catch (error) {
        showNotification(error.message, "error");
      }
    },

    exportSelection(format) {
      const { map, selectedWords, view } = controller;
      const request = { ...map.data.request, selected: selectedWords, format };
      actions.downloadFile("export", request, view.model === "documents" ? "documents" : "words");
    },
  };
  return actions;
}
