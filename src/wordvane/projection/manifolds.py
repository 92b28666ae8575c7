"""t-SNE and UMAP, through openTSNE and umap-learn, with settings that suit any number of rows."""

import warnings

import numpy as np
from numpy.typing import NDArray

from wordvane.exceptions import Option, SettingError
from wordvane.numerics.dense import normalize_rows
from wordvane.numerics.exact_search import find_nearest_excluding_self
from wordvane.numerics.svd import check_finite
from wordvane.utils.parallel import resolve_worker_count
from wordvane.utils.progress import track_progress
from wordvane.utils.validation import check_integer, import_extra
from wordvane.utils.worker_process import run_cancelable

_DEFAULT_PERPLEXITY = 30
_TSNE_ITERATIONS = 500
_DEFAULT_UMAP_NEIGHBORS = 15
# Up to this size, exact search is faster than compiling and building an approximate index.
_MAX_EXACT_SEARCH_ROWS = 50_000
# FFT-accelerated t-SNE has a fixed cost, so Barnes-Hut is faster below this size.
_MIN_FFT_ROWS = 10_000


def fit_tsne(
    matrix: NDArray[np.floating],
    dimensions: int,
    seed: int,
    neighborhood: int | None,
    *,
    is_coarse: bool = False,
) -> NDArray[np.floating]:
    """Embed the rows of `matrix` by t-SNE on cosine neighbors, with perplexity `neighborhood`.

    `is_coarse` halves the number of iterations, for a layout whose finest structure is not used.
    """
    check_integer("dimensions", dimensions, 1, 3)
    _check_input("t-SNE", matrix, dimensions)
    # openTSNE uses three times as many neighbors as the perplexity.
    perplexity = min(neighborhood or _DEFAULT_PERPLEXITY, (len(matrix) - 1) / 3)
    use_fft = dimensions <= 2 and len(matrix) >= _MIN_FFT_ROWS
    iteration_count = _TSNE_ITERATIONS // 2 if is_coarse else _TSNE_ITERATIONS
    opentsne = import_extra("openTSNE", "tsne")
    with track_progress("t-SNE") as advance:
        model = opentsne.TSNE(
            n_components=dimensions,
            perplexity=perplexity,
            negative_gradient_method="fft" if use_fft else "bh",
            initialization="pca" if dimensions <= matrix.shape[1] else "random",
            early_exaggeration_iter=iteration_count // 2,
            n_iter=iteration_count,
            n_jobs=resolve_worker_count(),
            random_state=seed,
            callbacks=lambda *_: advance(),
        )
        # For normalized rows, Euclidean distance and cosine similarity give the same ranking.
        normalized = normalize_rows(matrix)
        affinities = None
        if len(normalized) <= _MAX_EXACT_SEARCH_ROWS:
            neighbors, cosines = _find_exact_neighbors(normalized, int(3 * perplexity))
            distances = np.sqrt(2 - 2 * cosines)
            index = opentsne.nearest_neighbors.PrecomputedNeighbors(neighbors, distances)
            affinities = opentsne.affinity.PerplexityBasedNN(knn_index=index, perplexity=perplexity)
        return np.array(model.fit(normalized, affinities=affinities), matrix.dtype)


def fit_umap(
    matrix: NDArray[np.floating], dimensions: int, seed: int, neighborhood: int | None
) -> NDArray[np.floating]:
    """Embed the rows of `matrix` by UMAP, with `neighborhood` cosine neighbors."""
    _check_input("UMAP", matrix, dimensions)
    # umap-learn has no callback, and its first call spends most of its time on compilation.
    return run_cancelable("UMAP", _run_umap, matrix, dimensions, seed, neighborhood)


def _run_umap(
    matrix: NDArray[np.floating], dimensions: int, seed: int, neighborhood: int | None
) -> NDArray[np.floating]:
    row_count = len(matrix)
    neighbor_count = min(neighborhood or _DEFAULT_UMAP_NEIGHBORS, row_count - 1)
    knn_options = {}
    if row_count <= _MAX_EXACT_SEARCH_ROWS:
        neighbors, cosines = _find_exact_neighbors(normalize_rows(matrix), neighbor_count - 1)
        # UMAP expects each point to be its own nearest neighbor.
        indices = np.column_stack([np.arange(row_count), neighbors]).astype(np.int32)
        distances = np.column_stack([np.zeros(row_count), 1 - cosines]).astype(np.float32)
        knn_options["precomputed_knn"] = indices, distances
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ImportWarning)  # About TensorFlow, which is not used.
        # Users cannot act on these: one is about an option that older UMAP versions lack, and
        # the other about transforming new points.
        warnings.filterwarnings("ignore", r"compatibility_layout was not set|precomputed_knn\[2\]")
        model = import_extra("umap", "umap").UMAP(
            n_components=dimensions,
            n_neighbors=neighbor_count,
            metric="cosine",
            random_state=seed,
            n_jobs=1,  # UMAP is not reproducible with multiple threads.
            **knn_options,
        )
        return np.array(model.fit_transform(np.array(matrix)), matrix.dtype)


def _find_exact_neighbors(
    normalized: NDArray[np.floating], k: int
) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    rows = normalized.astype(np.float32, copy=False)
    return find_nearest_excluding_self(rows, rows, np.arange(len(rows)), k)


def _check_input(method_name: str, matrix: NDArray[np.floating], dimensions: int) -> None:
    min_rows = max(4, dimensions + 2)
    if len(matrix) < min_rows:
        raise SettingError(
            f"{method_name} needs at least {min_rows} words, not {len(matrix)}: use ",
            Option("method", "pca"),
        )
    check_finite(matrix)
    if not np.ptp(normalize_rows(matrix), axis=0).any():
        raise SettingError(f"{method_name} needs vectors that differ in direction")
