// The axes along the map's edges: captions and, for linear projections, ticks and grid lines.

import { formatDecimal, joinIsolated } from "../format.js";

const MIN_TICK_SPACING = 90;
// Distances from the left or bottom edge, in pixels.
const CAPTION_OFFSET = 13;
const TICK_LABEL_OFFSET = 31;

/** Draw the axes, and return the two boxes that they cover. */
export function drawAxes(painter, { axisLabels, axisPoles, hasScale }) {
  const { context, camera, palette } = painter;
  const { width, height } = camera;
  const margin = hasScale ? 40 : 24;
  Object.assign(context, { fillStyle: palette.background, globalAlpha: 0.9 });
  context.fillRect(0, 0, margin, height - margin);
  context.fillRect(0, height - margin, width, margin);
  context.globalAlpha = 1;

  if (hasScale) drawTicks(painter, margin, axisPoles ? 0.5 : 0.12);
  context.font = `${axisPoles ? "650 14px" : "500 11.5px"} ${palette.fontFamily}`;
  const [xCaption, yCaption] = axisPoles?.map((pair) => joinIsolated(pair, "  →  ")) ?? axisLabels;
  const color = axisPoles ? palette.accent : palette.muted;
  drawCenteredText(painter, xCaption, [width / 2, height - CAPTION_OFFSET], { color });
  drawCenteredText(painter, yCaption, [CAPTION_OFFSET, height / 2], { color, isVertical: true });
  return [
    { left: 0, right: margin, top: 0, bottom: height },
    { left: 0, right: width, top: height - margin, bottom: height },
  ];
}

function drawTicks(painter, margin, zeroLineOpacity) {
  const { context, camera, palette } = painter;
  const { width, height } = camera;
  const minStep = MIN_TICK_SPACING / camera.scale;
  const magnitude = 10 ** Math.floor(Math.log10(minStep));
  const step = [1, 2, 5, 10].find((factor) => factor * magnitude >= minStep) * magnitude;
  const digits = Math.max(0, -Math.floor(Math.log10(step) + 1e-9));
  const min = camera.toMap(50, height - 50);
  const max = camera.toMap(width - 15, 15);
  const color = palette.muted;
  context.font = `400 11.5px ${palette.fontFamily}`;
  for (const axis of [0, 1]) {
    const isVertical = axis === 1;
    for (let i = Math.ceil(min[axis] / step); i * step <= max[axis]; i++) {
      const [x, y] = camera.toScreen(i * step, i * step);
      const gridLine = isVertical ? [margin, y, width, y] : [x, 0, x, height - margin];
      painter.drawLine(gridLine, { color, opacity: i === 0 ? zeroLineOpacity : 0.12 });
      const center = isVertical ? [TICK_LABEL_OFFSET, y] : [x, height - TICK_LABEL_OFFSET];
      drawCenteredText(painter, formatDecimal(i * step, digits), center, { color, isVertical });
    }
  }
}

function drawCenteredText(painter, text, [x, y], { color, isVertical = false }) {
  const { context } = painter;
  context.save();
  context.translate(x, y);
  if (isVertical) context.rotate(-Math.PI / 2);
  painter.drawText(text, -context.measureText(text).width / 2, 0, color);
  context.restore();
}
