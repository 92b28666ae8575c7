// Cached queries for the data of a view. A region is resolved by replaying its steps.

import { escapeInvisible } from "../format.js";
import { findPointsInPolygon } from "../map/geometry.js";
import { fetchFile, getJson, memoize, postJson } from "./requests.js";
import { isDeepEqual } from "./view.js";

export const DEFAULT_NEIGHBOR_COUNT = 15;
const NEIGHBORHOOD_SIZE = 300;
const NONLINEAR_METHODS = ["tsne", "umap"];

/** Load the words with the largest semantic shift between the two models. */
export const loadShifts = memoize(() => getJson("shifts"));

export const loadNeighbors = memoize(
  (query, model, topn) => getJson("neighbors", { q: query, model, topn }),
  64,
);

/** Load the response of any corpus analysis endpoint, given its name and request body. */
export const loadAnalysis = memoize(postJson, 32);

/** Load the {blob, warnings} of an analysis's figure, given its endpoint and request body. */
export const loadFigure = memoize((call, request) =>
  fetchFile("report", { call, request, format: "svg" }),
);

/** Return the indices of the points in a legend's entry. A document may be in several entries. */
export const getClusterMembers = ({ clusters, labels }, cluster) =>
  clusters[cluster].members ?? [...labels.keys()].filter((index) => labels[index] === cluster);

/** Load the words of a region, or null for the whole model. */
export const loadRegionWords = memoize(async (model, region) => {
  if (!region.length) return null;
  const step = region.at(-1);
  const parentRegion = region.slice(0, -1);
  if (step.near) {
    const { terms, neighbors } = await loadNeighbors(step.near, model, NEIGHBORHOOD_SIZE);
    return [...new Set([...terms, ...neighbors].map(({ word }) => word))];
  }
  const parentMap = await loadMap({ ...step, model, region: parentRegion });
  if (step.lasso) {
    return findPointsInPolygon(parentMap, step.lasso).map((index) => parentMap.words[index]);
  }
  const legend = await loadLegend(model, parentRegion, step.colour ?? "", step.bins ?? "");
  // A bookmark may be from another model, in which the same index is another cluster.
  const cluster = legend.clusters.findIndex(({ words }, index) =>
    step.name ? isDeepEqual(words, step.name) : index === step.cluster,
  );
  if (cluster < 0) throw new Error("the cluster in this address is not in this model");
  return getClusterMembers(legend, cluster).map((index) => parentMap.words[index]);
});

const loadProjection = memoize(async (model, region, method, axes) => {
  const request = { model, method, axes, words: await loadRegionWords(model, region) };
  const response = await postJson("map", request);
  const displayNames = response.names ?? response.words;
  return {
    x: Float32Array.from(response.x),
    y: Float32Array.from(response.y),
    words: response.words,
    getDisplayName: (index) => escapeInvisible(displayNames[index]),
    hasScale: !NONLINEAR_METHODS.includes(method),
    axisLabels: response.axis_labels,
    axisPoles: response.ends,
    note: response.note,
    warnings: response.warnings ?? [],
    method,
    request,
  };
});

/** Load the map data of a view. Equal views resolve to the same object while it is cached. */
export function loadMap({ model, region, method, axes = [] }) {
  const polePairs = method === "axes" ? [axes.slice(0, 2), axes.slice(2)] : null;
  return loadProjection(model, region, method, polePairs);
}

/** Load the color groups of a region's words: by `field`, or by cluster if it is empty. */
export const loadLegend = memoize(async (model, region, field, bins) => {
  const words = await loadRegionWords(model, region);
  return postJson("clusters", {
    model,
    words,
    field: field || undefined,
    bins: (field && bins) || undefined,
  });
});
