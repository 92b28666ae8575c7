// The light and dark themes. The system preference applies until the user chooses a theme.

import { createElement } from "./dom.js";

const PALETTE_SIZE = 8;
const COLOR_NAMES = [
  "background",
  "surface",
  "foreground",
  "muted",
  "accent",
  "highlight",
  "point",
];

const darkSchemeQuery = matchMedia("(prefers-color-scheme: dark)");
const root = document.documentElement;
const isDark = () => (root.dataset.theme ? root.dataset.theme === "dark" : darkSchemeQuery.matches);

/** Resolve the style sheet's colors for use on a canvas. `colorScheme` defaults to the page's. */
export function readPalette(colorScheme = "") {
  const probe = root.appendChild(createElement("i"));
  probe.style.colorScheme = colorScheme;
  const resolveColor = (name) => {
    probe.style.color = `var(--${name})`;
    return getComputedStyle(probe).color;
  };
  const resolveScale = (scale) =>
    Array.from({ length: PALETTE_SIZE }, (_, index) => resolveColor(`${scale}-${index}`));
  const palette = {
    ...Object.fromEntries(COLOR_NAMES.map((name) => [name, resolveColor(name)])),
    categorical: resolveScale("categorical"),
    sequential: resolveScale("sequential"),
    fontFamily: getComputedStyle(root).fontFamily,
  };
  probe.remove();
  return palette;
}

/**
 * Return the color of a legend entry, as two neighbors in a scale and the weight of the second.
 * Ordered entries span the whole sequential scale, however many they are.
 */
function getSwatch({ clusters, ordered }, entryIndex) {
  if (!ordered) return { scale: "categorical", lower: entryIndex, upper: entryIndex, weight: 0 };
  const position = (entryIndex * (PALETTE_SIZE - 1)) / Math.max(1, clusters.length - 1);
  return {
    scale: "sequential",
    lower: Math.floor(position),
    upper: Math.ceil(position),
    weight: position % 1,
  };
}

/** Return the color of a legend entry for a style sheet, in which it follows the theme. */
export function getSwatchStyle(legend, entryIndex) {
  const { scale, lower, upper, weight } = getSwatch(legend, entryIndex);
  return `color-mix(in srgb, var(--${scale}-${lower}), var(--${scale}-${upper}) ${100 * weight}%)`;
}

/** Return the color of a legend entry for a canvas, as "rgb(r, g, b)". */
export function getSwatchColor(legend, entryIndex, palette) {
  const { scale, lower, upper, weight } = getSwatch(legend, entryIndex);
  const [start, end] = [lower, upper].map((index) => palette[scale][index].match(/\d+/g));
  const channels = start.map((value, i) => Math.round((1 - weight) * value + weight * end[i]));
  return `rgb(${channels.join(", ")})`;
}

/** Call `onChange` now and after every theme change. Returns a function that toggles the theme. */
export function initializeTheme(onChange) {
  const cookieMatch = document.cookie.match(/\bwordvane-theme=(light|dark)/);
  if (cookieMatch) root.dataset.theme = cookieMatch[1];
  darkSchemeQuery.addEventListener("change", onChange);
  onChange();
  return () => {
    root.dataset.theme = isDark() ? "light" : "dark";
    // Unlike local storage, a cookie is shared between ports, and the server's port may change.
    document.cookie = `wordvane-theme=${root.dataset.theme}; max-age=31536000; samesite=strict`;
    onChange();
  };
}
