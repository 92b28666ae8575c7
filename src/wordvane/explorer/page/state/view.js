// The view state and its serialization in the URL fragment. Bookmarks depend on the parameter
// names (in brackets where they differ) and on the keys of region steps.
//
// Map state:
//   model        0, 1 or "documents"
//   method       the projection method
//   axes         [axis] the four poles of the semantic axes, retained under other methods
//   region       the steps that narrowed the map. Each has the layout in which it was taken,
//                {method, axes}, and one of {lasso}, {cluster, colour, bins, name} and {near}
//   lasso        the vertices of the selection as x, y, x, y, ...
//   lassoLayout  [drawn] the layout whose coordinates `lasso` uses
//   camera       [at] x, y, and the span of the viewport's shorter side
// Query state:
//   query        [q] a word or an expression
//   document     the name of the open document, if there is no query
//   passage      the text to mark in that document, after `repeat` earlier copies of it
//   colorField   [colour] the field that colors the map, or "" for clusters
//   colorBins    [colour-bins] its period or bin width
//   by, bins, group, cluster, controls [control]  the design of the analyses
//   over         the field of the frequency chart, and overBins [over-bins] its period
//   tab          the open tab of the analysis pane
//   expanded     whether the Sentences tab shows its long list
//   measure      the words or the axis that a trend tracks
//   scale        the axis or the concept on which documents are scored

// The URL parameter of each string property.
const STRING_PARAMETERS = {
  document: "document",
  passage: "passage",
  repeat: "repeat",
  colorField: "colour",
  colorBins: "colour-bins",
  by: "by",
  bins: "bins",
  group: "group",
  cluster: "cluster",
  over: "over",
  overBins: "over-bins",
  tab: "tab",
  expanded: "expanded",
  measure: "measure",
  scale: "scale",
};
const MODELS_BY_PARAMETER = { 1: 1, documents: "documents" };

/** The value of `cluster` that makes each document a sampling unit. With "", it is detected. */
export const NO_CLUSTER = "(none)";
export const SCORES_TAB = "scores";

export const DEFAULT_MAP_STATE = { model: 0, method: "pca", region: [], lasso: null, camera: null };

/** Return the part of a view or region step that determines the coordinates of its words. */
export const getLayout = ({ method, axes }) => (method === "axes" ? { method, axes } : { method });

export const isDeepEqual = (a, b) => JSON.stringify(a) === JSON.stringify(b);

function parseNumbers(text) {
  const values = text ? text.split("_").map(Number) : [];
  return values.every(Number.isFinite) ? values : [];
}

function parseSteps(text) {
  try {
    return JSON.parse(text).filter((step) => step?.method);
  } catch {
    return [];
  }
}

/** Parse the URL fragment. Malformed parameters fall back to their defaults. */
export function readViewFromUrl() {
  const parameters = new URLSearchParams(location.hash.slice(1));
  const camera = parseNumbers(parameters.get("at"));
  const lasso = parseNumbers(parameters.get("lasso"));
  const layout = { method: parameters.get("method") ?? "pca", axes: parameters.getAll("axis") };
  const mapState = {
    ...layout,
    model: MODELS_BY_PARAMETER[parameters.get("model")] ?? 0,
    region: parseSteps(parameters.get("region")),
    lasso: lasso.length >= 6 ? lasso : null,
    lassoLayout: parseSteps(parameters.get("drawn"))[0] ?? getLayout(layout),
    camera: camera.length === 3 && camera[2] > 0 ? camera : null,
  };
  const queryState = { query: parameters.get("q") ?? "", controls: parameters.getAll("control") };
  for (const [property, name] of Object.entries(STRING_PARAMETERS)) {
    queryState[property] = parameters.get(name) ?? "";
  }
  return { mapState, queryState };
}

/** Return `view` without the fields that `corpus` lacks: the URL may be from another explorer. */
export function dropUnknownFields(view, corpus) {
  const fields = corpus ? [...corpus.fields, ...corpus.units] : [];
  const isKnown = (field) => fields.includes(field);
  const result = { ...view, controls: view.controls.filter(isKnown) };
  for (const property of ["colorField", "by", "group", "cluster", "over"]) {
    if (!isKnown(view[property]) && view[property] !== NO_CLUSTER) result[property] = "";
  }
  if (!corpus) result.document = "";
  return result;
}

/** Add a history entry for `view`, or with `replace` update the current one. */
export function writeViewToUrl(view, { replace = false } = {}) {
  const isLassoInOtherLayout = view.lasso && !isDeepEqual(view.lassoLayout, getLayout(view));
  const entries = [
    ["q", view.query],
    ["model", view.model],
    ["method", view.method !== "pca" && view.method],
    ...view.axes.map((pole) => ["axis", pole]),
    ...Object.entries(STRING_PARAMETERS).map(([property, name]) => [name, view[property]]),
    ...view.controls.map((field) => ["control", field]),
    ["at", view.camera?.join("_")],
    ["lasso", view.lasso?.join("_")],
    ["drawn", isLassoInOtherLayout && JSON.stringify([view.lassoLayout])],
    ["region", view.region.length && JSON.stringify(view.region)],
  ];
  // Falsy values are defaults, which the URL omits.
  const url = new URL(`#${new URLSearchParams(entries.filter(([, value]) => value))}`, location);
  if (url.href === location.href) return;
  if (replace) history.replaceState(null, "", url);
  else history.pushState(null, "", url);
}
