from types import SimpleNamespace

import numpy as np
from scipy.sparse import csr_array

from wordvane.corpus_analysis.cell_means import CellSample, compute_context_errors, fit_cell_means


def test_compute_context_errors_matches_pseudoinverse():
    rng = np.random.default_rng(0)
    cell_ids = np.arange(60) % 3
    embeddings = rng.normal(size=(60, 4))
    controls = rng.normal(size=(60, 2)) + cell_ids[:, np.newaxis]
    embedder = SimpleNamespace(dimensions=4, embed_windows=embeddings.__getitem__)
    sample = CellSample(np.arange(60), cell_ids, np.arange(60), np.ones(60), csr_array(controls))
    contrast = rng.normal(size=(3, 4))
    contrast -= contrast.mean(axis=0)

    fit = fit_cell_means(embedder, sample, 3)
    actual = compute_context_errors(embedder, sample, fit, contrast)

    design = np.column_stack([np.eye(3)[cell_ids], controls])
    inverse = np.linalg.pinv(design)
    residuals = embeddings - design @ inverse @ embeddings
    loadings = inverse[:3].T @ (20 * contrast)
    np.testing.assert_allclose(actual, (loadings * residuals).sum(axis=1), atol=1e-12)
