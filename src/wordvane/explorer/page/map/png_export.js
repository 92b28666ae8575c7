// Exports the view as a PNG for print: white background, a legend, and a fixed resolution.

import { createElement, downloadBlob } from "../dom.js";
import { formatCount, formatInteger, joinIsolated } from "../format.js";
import { readPalette } from "../theme.js";

// The longer side of the map in image pixels and in CSS pixels. With this layout size, the
// smallest font is 7.5 points when the image is printed 6.5 inches wide.
const IMAGE_SIZE = 2400;
const LAYOUT_SIZE = 720;
const PIXEL_RATIO = IMAGE_SIZE / LAYOUT_SIZE;
const MARGIN = 14;
const LINE_HEIGHT = 19;

/** Save the image, and return its note on the omitted labels, or "" if every point has one. */
export function exportPng(map, fileName) {
  const { camera, palette: screenPalette } = map;
  const screenSize = { width: camera.width, height: camera.height };
  const palette = readPalette("light");
  const layoutScale = LAYOUT_SIZE / Math.max(camera.width, camera.height);
  const width = Math.round(camera.width * layoutScale);
  const height = Math.round(camera.height * layoutScale);
  Object.assign(camera, { width, height });
  map.palette = { ...palette, background: palette.surface };

  const { labelCount, pointCount } = map.draw({ pixelRatio: PIXEL_RATIO, isExport: true });
  const points = formatCount(
    pointCount,
    map.data.request.model === "documents" ? "document" : "word",
  );
  const omissionNote =
    labelCount < pointCount
      ? `${formatInteger(pointCount - labelCount)} of ${points} in view have no label.`
      : "";
  const canvas = createElement("canvas", { width: Math.round(width * PIXEL_RATIO) });
  const context = canvas.getContext("2d");
  const font = `12px ${palette.fontFamily}`;
  context.font = font;
  const legendItems = layOutLegend(map, omissionNote, context, { width, height });
  // Resizing the canvas resets its context, including the font.
  canvas.height = Math.round(((legendItems.at(-1)?.y ?? height) + MARGIN) * PIXEL_RATIO);
  context.scale(PIXEL_RATIO, PIXEL_RATIO);
  Object.assign(context, { font, textBaseline: "middle", fillStyle: palette.surface });
  context.fillRect(0, 0, canvas.width, canvas.height);
  context.drawImage(map.canvas, 0, 0, width, height);
  for (const { text, color, x, y } of legendItems) {
    if (color) {
      context.fillStyle = color;
      context.fillRect(x, y - 5, 10, 10);
    }
    context.fillStyle = palette.foreground;
    context.fillText(text, color ? x + 14 : x, y);
  }

  Object.assign(camera, screenSize);
  map.palette = screenPalette;
  map.draw();
  canvas.toBlob((blob) => downloadBlob(blob, fileName));
  return omissionNote;
}

/** Return {text, color, x, y} for the legend's title, entries and notes, wrapped below the map. */
function layOutLegend(
  { legend, legendColors, data },
  omissionNote,
  context,
  { width: mapWidth, height: mapHeight },
) {
  const items = [];
  if (legend) {
    items.push({ text: `${legend.title}:` });
    for (const [index, { words }] of legend.clusters.entries()) {
      if (words.length) items.push({ text: joinIsolated(words, ", "), color: legendColors[index] });
    }
  }
  for (const text of [data.note, omissionNote]) if (text) items.push({ text });
  let x = MARGIN;
  let y = mapHeight + LINE_HEIGHT / 2;
  for (const item of items) {
    const itemWidth = context.measureText(item.text).width + (item.color ? 28 : 10);
    if (x > MARGIN && x + itemWidth > mapWidth) {
      x = MARGIN;
      y += LINE_HEIGHT;
    }
    Object.assign(item, { x, y });
    x += itemWidth;
  }
  return items;
}
