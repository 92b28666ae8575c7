import numpy as np
import pytest
from scipy.sparse import csr_array

from wordvane.classification.features import FeatureExtractor
from wordvane.classification.ngrams import count_ngrams


@pytest.mark.parametrize("text", ["", "?", "a cat and a hat", "very " * 100 + "long"])
def test_transform_matches_numpy(text):
    _, buckets, counts = count_ngrams([text], 1 << 20)
    frequencies = np.where(np.arange(len(buckets)) % 3 == 0, 1, counts + 2).astype(np.int32)
    has_column = frequencies > 1
    extractor = FeatureExtractor(
        bucket_count=1 << 20,
        buckets=buckets[has_column],
        document_frequencies=frequencies[has_column],
        document_count=500,
        vectors=None,
        vector_norm=1,
    )
    expected = (1 + np.log(counts)) * (1 + np.log(501 / (1 + frequencies))) ** 0.8
    for kind, norm in enumerate([1, 0.8]):
        expected[buckets % 2 == kind] /= np.linalg.norm(expected[buckets % 2 == kind]) / norm
    offsets, columns, values = extractor.transform(["other", text])
    actual = csr_array((values, columns, offsets)).toarray()[1]
    np.testing.assert_allclose(actual, [*expected[has_column], 0.5], rtol=1e-5)
