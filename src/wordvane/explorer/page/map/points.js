// Rasterizes every point directly into an ImageData. One canvas path per point would take seconds.

import { clamp } from "./placement.js";

// A pixel is one 32-bit integer. Red and blue are 16 bits apart, so one multiplication blends both.
const RED_BLUE_MASK = 0xff00ff;
const GREEN_MASK = 0xff00;
const OPAQUE_ALPHA = 0xff << 24;
const DIMMED_OPACITY = 0.22;

/** Convert "rgb(r, g, b)" to a little-endian pixel without alpha. */
const packColor = (color) =>
  color.match(/\d+/g).reduceRight((pixel, channel) => (pixel << 8) | channel, 0);

/** Blend masked channels. `alpha` ranges from 0 to 256. */
const blendChannels = (background, foreground, alpha) =>
  (Math.imul(background, 256 - alpha) + Math.imul(foreground, alpha)) >> 8;

/**
 * Create an antialiased disk. It shrinks and fades as `pointCount` grows, so that density shows.
 * `coverage` holds a (pixel offset, alpha) pair for each pixel of a square of side `size`.
 */
function createSprite(image, camera, pointCount, opacity) {
  const pixelRatio = image.width / camera.width;
  const sparsity = ((camera.width * camera.height) / Math.max(pointCount, 1)) ** 0.25;
  const radius = (pixelRatio * clamp(1.1 * sparsity, 1.2, 5.5) + 1) / 2;
  const densityOpacity = clamp(0.19 * sparsity, 0.22, 0.85);
  const size = Math.floor(2 * radius);
  const center = (size - 1) / 2;
  const coverage = [];
  for (let row = 0; row < size; row++) {
    for (let column = 0; column < size; column++) {
      const fraction = clamp(radius - Math.hypot(column - center, row - center), 0, 1);
      coverage.push(row * image.width + column, 256 * fraction * opacity * densityOpacity);
    }
  }
  return { size, coverage: Int32Array.from(coverage) };
}

/** Draw the points. `colorIndices` has each point's index in `colors`, or -1 for the default. */
export function rasterizePoints(image, { x, y }, camera, palette, style) {
  const { visibleCount, activeCount, opacity, dimmedMask, colorIndices, colors } = style;
  const { width, height } = image;
  const pixels = new Int32Array(image.data.buffer);
  pixels.fill(packColor(palette.background) | OPAQUE_ALPHA);
  const activeSprite = createSprite(image, camera, activeCount, opacity);
  const dimmedSprite = createSprite(image, camera, visibleCount, DIMMED_OPACITY);
  const packedColors = [palette.point, ...colors].map(packColor);
  const scale = camera.scale * (width / camera.width);
  const [originX, originY] = camera.toMap(0, 0);
  for (let i = 0; i < x.length; i++) {
    const { size, coverage } = dimmedMask?.[i] ? dimmedSprite : activeSprite;
    const left = (x[i] - originX) * scale - (size - 1) / 2;
    const top = (originY - y[i]) * scale - (size - 1) / 2;
    if (left < 0 || top < 0 || left + size > width || top + size > height) continue;
    const color = packedColors[colorIndices ? colorIndices[i] + 1 : 0];
    const cornerOffset = (top | 0) * width + (left | 0);
    for (let j = 0; j < coverage.length; j += 2) {
      const offset = cornerOffset + coverage[j];
      const alpha = coverage[j + 1];
      const redBlue = blendChannels(pixels[offset] & RED_BLUE_MASK, color & RED_BLUE_MASK, alpha);
      const green = blendChannels(pixels[offset] & GREEN_MASK, color & GREEN_MASK, alpha);
      pixels[offset] = (redBlue & RED_BLUE_MASK) | (green & GREEN_MASK) | OPAQUE_ALPHA;
    }
  }
}
