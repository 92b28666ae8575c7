import numpy as np
import pytest
from scipy.sparse import random_array

from wordvane.classification import svm
from wordvane.execution.blocks import Block


def test_fit_label_group_matches_liblinear():
    linear_svc = pytest.importorskip("sklearn.svm").LinearSVC
    rng = np.random.default_rng(0)
    matrix = random_array((200, 40), density=0.1, format="csr", dtype=np.float32, rng=rng)
    targets = matrix @ rng.normal(size=(40, 3)) + rng.normal(size=(200, 3)) * 0.3 > 0
    rows = svm.SparseRows(matrix.indptr.astype(np.int64), matrix.indices, matrix.data)
    is_training, weights = np.arange(200) % 4 > 0, svm.allocate_weights(40, 3)
    blocks = [Block(*rows, metadata=np.arange(200))]
    svm.fit_label_group(blocks, targets, is_training, weights[0], cost=0.7, tolerance=1e-10, seed=0)
    for label in range(3):
        peer = linear_svc(C=0.7, fit_intercept=False, tol=1e-8)
        peer.fit(matrix[is_training], targets[is_training, label])
        np.testing.assert_allclose(weights[0, :, label], peer.coef_[0], atol=2e-3)
    np.testing.assert_allclose(svm.compute_scores(rows, weights), matrix @ weights[0], atol=1e-5)
