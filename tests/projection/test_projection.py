import pickle

import numpy as np
import pyarrow
import pytest
from scipy.spatial.distance import cdist

import wordvane
from wordvane import SettingError


def match_signs(actual, expected):
    return actual * np.sign((actual * expected).sum(axis=0))


def make_blobs():
    rng = np.random.default_rng(0)
    labels = np.repeat(np.arange(3), 12)
    return 4 * np.eye(8)[labels] + rng.normal(0, 0.3, (36, 8)), labels


def test_pca_known_values():
    actual = wordvane.pca(np.random.RandomState(1).rand(3, 10), 2)
    expected = [[0.43437323, 0.49820384], [0.42077249, -0.50351448], [-0.85514571, 0.00531064]]
    np.testing.assert_allclose(match_signs(actual, expected), expected, rtol=0, atol=1e-7)


@pytest.mark.parametrize(("shape", "k"), [((3, 10), 2), ((40, 7), 7), ((9000, 60), 3)])
def test_project_pca_matches_scikit_learn(shape, k):
    decomposition = pytest.importorskip("sklearn.decomposition")
    rng = np.random.RandomState(1)
    matrix, new_rows = rng.rand(*shape) * np.linspace(1, 3, shape[1]), rng.rand(4, shape[1])
    reference = decomposition.PCA(k, svd_solver="full").fit(matrix)
    projection = wordvane.project(matrix, dimensions=k)
    np.testing.assert_allclose(projection.coordinates, reference.transform(matrix), atol=1e-7)
    np.testing.assert_allclose(
        projection.transform(new_rows), reference.transform(new_rows), atol=1e-7
    )
    np.testing.assert_allclose(
        projection.explained_variance, reference.explained_variance_, rtol=1e-6
    )
    ratio = reference.explained_variance_ratio_
    np.testing.assert_allclose(projection.explained_variance_ratio, ratio, rtol=1e-6)
    assert projection.axis_labels[0] == f"PC 1 ({ratio[0]:.1%})"


def test_pca_accurate_with_large_mean():
    centered = np.random.default_rng(0).normal(size=(20_000, 50)) * np.r_[3, 2, np.ones(48)]
    matrix = (centered + 1000).astype(np.float32)
    left, values, _ = np.linalg.svd(matrix - matrix.mean(0, np.float64), full_matrices=False)
    expected = left[:, :2] * values[:2]
    actual = wordvane.pca(matrix, 2)
    assert actual.dtype == np.float32
    np.testing.assert_allclose(match_signs(actual, expected), expected, atol=1e-3)


def test_project_svd_uncentered_with_unit_length(make_random_vectors):
    vectors = make_random_vectors()
    left, values, _ = np.linalg.svd(vectors.matrix.astype(float), full_matrices=False)
    expected = left[:, :2] * values[:2]
    expected /= np.linalg.norm(expected, axis=1, keepdims=True)
    projection = wordvane.project(vectors, method="svd", unit_length=True)
    np.testing.assert_allclose(match_signs(projection.coordinates, expected), expected, atol=1e-5)
    np.testing.assert_allclose(projection.transform(vectors["w3"]), projection["w3"], atol=1e-6)


def test_project_skips_unknown_and_duplicate_words(make_random_vectors):
    vectors = make_random_vectors()
    with pytest.warns(wordvane.WordvaneWarning, match="'nope'"):
        projection = wordvane.project(vectors, ["w5", "nope", "w1", "w5", "w9"])
    assert (projection.words, projection.missing) == (("w5", "w1", "w9"), ("nope",))
    np.testing.assert_array_equal(projection.coordinates, wordvane.pca(vectors[projection.words]))
    with pytest.raises(wordvane.UnknownWordError, match="did you mean 'w1'"):
        wordvane.project(vectors, ["W1"])


def test_place_preserves_existing_coordinates(make_random_vectors):
    vectors = make_random_vectors()
    fitted = pickle.loads(pickle.dumps(wordvane.project(vectors, within=10, dimensions=3)))
    with pytest.warns(wordvane.WordvaneWarning):
        extended = fitted.place(vectors, ["w2", "w40", "nope"])
    assert (extended.words[10:], extended.missing) == (("w40",), ("nope",))
    np.testing.assert_array_equal(extended.coordinates[:10], fitted.coordinates)
    np.testing.assert_allclose(extended["w40"], fitted.transform(vectors["w40"]))


def test_subset_preserves_axes(make_random_vectors):
    projection = wordvane.project(make_random_vectors())
    with pytest.warns(wordvane.WordvaneWarning, match="'nope'"):
        subset = projection.subset(["w9", "nope", "w2"])
    assert (subset.words, subset.missing, subset.axis_labels) == (
        ("w9", "w2"),
        ("nope",),
        projection.axis_labels,
    )
    np.testing.assert_array_equal(subset.coordinates, projection.coordinates[[9, 2]])


def test_project_axes_returns_cosines(analogy_vectors):
    projection = wordvane.project(
        analogy_vectors, axes=[("man", "woman"), (["man", "woman"], ["king", "queen"])]
    )
    assert projection.axis_labels == ("man → woman", "man, woman → king, queen")
    assert projection["queen"][0] == pytest.approx(1 / np.sqrt(6))
    assert projection["king"] == pytest.approx(projection["queen"] * [-1, 1])
    assert projection["king"][1] > projection["prince"][1] > projection["man"][1]


@pytest.mark.parametrize("row_count", [1, 2])
def test_project_fewer_rows_than_dimensions_preserves_distances(make_random_vectors, row_count):
    rows = make_random_vectors().matrix[:row_count]
    coordinates = wordvane.project(rows, dimensions=3).coordinates
    assert coordinates.shape == (row_count, 3)
    np.testing.assert_allclose(cdist(coordinates, coordinates), cdist(rows, rows), atol=1e-5)


def test_pca_accepts_sparse_matrix_and_integer_lists():
    from scipy.sparse import csr_array

    rows = [[0, 2, 1], [2, 0, 0], [1, 0, 5], [0, 0, 0]]
    np.testing.assert_array_equal(wordvane.pca(csr_array(rows)), wordvane.pca(rows))


@pytest.mark.filterwarnings("error::FutureWarning")
@pytest.mark.parametrize(
    ("method", "module"), [("tsne", "openTSNE"), ("umap", "umap")], ids=["tsne", "umap"]
)
def test_project_manifold_preserves_clusters(method, module):
    pytest.importorskip(module)
    matrix, labels = make_blobs()
    projection = wordvane.project(matrix, method=method)
    distances = cdist(projection.coordinates, projection.coordinates) + np.diag(np.full(36, np.inf))
    np.testing.assert_array_equal(labels[distances.argmin(axis=1)], labels)
    repeated = wordvane.project(matrix, method=method)
    np.testing.assert_array_equal(projection.coordinates, repeated.coordinates)
    with pytest.raises(SettingError, match=f"method='{method}'"):
        projection.transform(matrix)


@pytest.mark.parametrize(("row_count", "dimensions"), [(4, 2), (5, 3), (11, 1), (30, 2)])
def test_project_tsne_short_list_with_duplicates_and_zeros(row_count, dimensions):
    pytest.importorskip("openTSNE")
    matrix = make_blobs()[0][-row_count:]
    matrix[0], matrix[1] = matrix[2], 0
    coordinates = wordvane.project(matrix, method="tsne", dimensions=dimensions).coordinates
    assert coordinates.shape == (row_count, dimensions)
    assert np.isfinite(coordinates).all() and np.ptp(coordinates) > 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"dimensions": 5}, "dimensions.*from 1 to 4, not 5"),
        ({"method": "isomap"}, "method.*'isomap'"),
        ({"method": "axes"}, "axes=.*None"),
        ({"axes": ("man", "woman")}, "axis.*'man'"),
        ({"axes": [("man", "man")]}, "no direction"),
        ({"axes": [("man", "woman")], "method": "pca"}, "axes.*method='pca'"),
        ({"neighborhood": 5}, "neighborhood=5.*method='pca'"),
        ({"words": []}, "empty"),
        ({"words": ["man", "king"], "method": "tsne"}, "at least 4 words, not 2"),
    ],
)
def test_project_rejects_invalid_options(analogy_vectors, options, message):
    with pytest.raises(SettingError, match=message):
        wordvane.project(analogy_vectors, **options)


@pytest.mark.parametrize("matrix", [[[1, 2], [3]], [1, 2], [[1, np.nan], [2, 3]], [[]], ["text"]])
def test_pca_rejects_invalid_matrix(matrix):
    with pytest.raises(SettingError, match="matrix"):
        wordvane.pca(matrix)


def test_project_data_frame_words_from_index_or_first_column(make_random_vectors):
    vectors = make_random_vectors()
    expected, frame = wordvane.project(vectors), wordvane.to_pandas(vectors).rename(columns=str)
    for source in frame, frame.reset_index(), pyarrow.table(frame.reset_index()):
        projection = wordvane.project(source)
        assert projection.words == vectors.words
        np.testing.assert_allclose(projection.coordinates, expected.coordinates, atol=1e-4)
    with pytest.raises(wordvane.SettingError, match=r"row 1.*'noun'.*'kind'"):
        wordvane.project(frame.assign(kind="noun"))
