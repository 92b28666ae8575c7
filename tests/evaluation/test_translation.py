import numpy as np
import pytest

import wordvane
from wordvane.evaluation.translation import compute_translation_ranks, find_translations


def make_language_pair(seed):
    """Create two noisy copies of an off-center space, which has hubs."""
    rng = np.random.default_rng(seed)
    shared = rng.normal(size=(300, 12)) + 0.7
    return [
        wordvane.Vectors([f"{name}{n}" for n in range(300)], shared + rng.normal(0, 0.6, (300, 12)))
        for name in ("en", "de")
    ]


def compute_csls_ranks(source, target):
    source_units, target_units = (
        v.matrix / np.linalg.norm(v.matrix, axis=1)[:, None] for v in (source, target)
    )
    cosines = source_units.astype(float) @ target_units.T
    hubness = np.sort(cosines, axis=0)[-10:].mean(axis=0)
    return np.argsort(-(2 * cosines - hubness), axis=1).argsort(axis=1) + 1


@pytest.mark.parametrize("seed", range(3))
def test_find_translations_matches_brute_force(seed):
    source, target = make_language_pair(seed)
    rows = np.arange(0, 300, 2)
    actual = compute_translation_ranks(
        find_translations(rows, source.matrix, target.matrix), [[n, n + 1] for n in rows]
    )
    ranks = compute_csls_ranks(source, target)
    expected = np.minimum(ranks[rows, rows], ranks[rows, rows + 1]).clip(max=11)
    np.testing.assert_array_equal(actual, expected)


def test_evaluate_dictionary_scores_each_source_word(tmp_path):
    source, target = make_language_pair(0)
    lines = [f"en{n} de{n}\nen{n} unknown\n" for n in range(100)]
    (tmp_path / "en-de.txt").write_text("".join([*lines, "gone de1\n"]), encoding="utf-8")
    report = wordvane.evaluate(source, tmp_path / "en-de.txt", target=target)
    ranks = compute_csls_ranks(source, target).diagonal()[:100]
    assert (report.name, report.used, report.total) == ("en-de", 100, 101)
    assert report.precision == {k: np.mean(ranks <= k) for k in (1, 5, 10)}
    assert 0.2 < report.score == report.precision[1] < report.precision[10]
    assert [wrong.word for wrong in report.wrong] == [f"en{n}" for n in np.flatnonzero(ranks > 1)]
    assert set(report.missing) == {"gone", "unknown"}


def test_evaluate_never_translates_to_zero_vector():
    source = wordvane.Vectors(["a", "b"], [[1, 0], [1, 0.1]])
    target = wordvane.Vectors(["zero", "x"], [[0, 0], [0.3, 1]])
    assert wordvane.evaluate(source, {"a": "x"}, target=target).score == 1


def test_evaluate_command_accepts_target(run_command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, vectors in zip(("en", "de"), make_language_pair(0), strict=True):
        wordvane.save(vectors, tmp_path / f"{name}.safetensors")
    (tmp_path / "d.txt").write_text("".join(f"en{n} de{n}\n" for n in range(50)), "utf-8")
    out = run_command("evaluate", "en.safetensors", "d.txt", "--target", "de.safetensors").out
    precision = np.mean(compute_csls_ranks(*make_language_pair(0)).diagonal()[:50] == 1)
    assert "precision at 1 by CSLS" in out and f"{precision:.4f}" in out.splitlines()[2]
