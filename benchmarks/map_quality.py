"""How well a map of a whole vocabulary keeps each word near its nearest neighbors.

Run `python -m benchmarks.map_quality MODEL`. The target for the nearest neighbor is 5%.
"""

import argparse
import time
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import wordvane

SAMPLE_SIZE = 3000
NEIGHBOR_COUNT = 10
CLOSEST_FRACTION = 0.1


def compute_neighbor_ranks(
    vectors: wordvane.Vectors, coordinates: NDArray[np.floating]
) -> NDArray[np.float64]:
    """Compute the fraction of the map that is closer to a word than each of its exact neighbors.

    Returns:
        An array of shape (SAMPLE_SIZE, NEIGHBOR_COUNT) for a random sample, nearest neighbor first.
    """
    rows = np.random.default_rng(0).permutation(len(vectors))[:SAMPLE_SIZE]
    neighbor_lists = vectors.neighbors([vectors.words[row] for row in rows], NEIGHBOR_COUNT)
    x, y = np.ascontiguousarray(coordinates.T)
    ranks = []
    for row, neighbors in zip(rows, neighbor_lists, strict=True):
        distances = np.square(x - x[row]) + np.square(y - y[row])
        neighbor_rows = vectors.rows_of([neighbor.word for neighbor in neighbors])
        ranks.append([np.count_nonzero(distances < limit) for limit in distances[neighbor_rows]])
    return np.array(ranks) / len(vectors)


def main() -> None:
    """Map a model, and print the time and the share of neighbors that are far away."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("--method", choices=["tsne", "umap"], default="tsne")
    arguments = parser.parse_args()
    vectors = wordvane.load(arguments.model)
    start_time = time.perf_counter()
    coordinates = wordvane.map_words(vectors, method=arguments.method).coordinates
    print(f"Mapped {len(vectors):,} words in {time.perf_counter() - start_time:.1f} s.")
    is_far = compute_neighbor_ranks(vectors, coordinates) > CLOSEST_FRACTION
    print(
        f"Outside the closest {CLOSEST_FRACTION:.0%} of the map: {is_far[:, 0].mean():.1%} of "
        f"nearest neighbors, and {is_far.mean():.1%} of the {NEIGHBOR_COUNT} nearest."
    )


if __name__ == "__main__":
    main()
