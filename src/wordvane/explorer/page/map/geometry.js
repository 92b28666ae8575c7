// Geometry on points, given as two arrays {x, y}, and polygons, given as x, y, x, y, ...

const EXTENT_SAMPLE_SIZE = 20_000;
const VALUES_PER_OUTLIER = 8000;

/** Return the indices of the points inside `polygon`, by the even-odd rule. */
export function findPointsInPolygon({ x, y }, polygon) {
  const insideMask = new Uint8Array(x.length);
  for (let end = 0; end + 1 < polygon.length; end += 2) {
    const [x0, y0, x1, y1] = [-2, -1, 0, 1].map((offset) => polygon.at(end + offset));
    const slope = (x1 - x0) / (y1 - y0);
    for (let i = 0; i < x.length; i++) {
      if (y0 > y[i] !== y1 > y[i] && x[i] < x0 + (y[i] - y0) * slope) insideMask[i] ^= 1;
    }
  }
  return [...insideMask.keys()].filter((index) => insideMask[index]);
}

/** Return the index of the point nearest to the target, or -1 if none is within `maxDistance`. */
export function findNearestPoint({ x, y }, [targetX, targetY], maxDistance) {
  let nearestIndex = -1;
  let minSquaredDistance = maxDistance ** 2;
  for (let i = 0; i < x.length; i++) {
    const squaredDistance = (x[i] - targetX) ** 2 + (y[i] - targetY) ** 2;
    if (squaredDistance < minSquaredDistance) {
      nearestIndex = i;
      minSquaredDistance = squaredDistance;
    }
  }
  return nearestIndex;
}

/** Return [min, max] of `values`. Large arrays are sampled and trimmed of a few outliers. */
export function computeExtent(values) {
  const stride = Math.ceil(values.length / EXTENT_SAMPLE_SIZE);
  const sample = Float64Array.from(values.filter((_, index) => index % stride === 0)).sort();
  const outlierCount = Math.floor(sample.length / VALUES_PER_OUTLIER);
  return [sample[outlierCount], sample.at(-1 - outlierCount)];
}
