import numpy as np
import pytest
from scipy.linalg import orthogonal_procrustes
from scipy.stats import ortho_group

import wordvane
from wordvane.numerics.dense import normalize_rows


def test_align_matches_scipy_procrustes(make_random_vectors):
    source, target = (
        make_random_vectors(seed=1),
        make_random_vectors(seed=2).subset([f"w{i}" for i in range(50, 5, -1)]),
    )
    rotation, _ = orthogonal_procrustes(
        normalize_rows(source[target.words]), normalize_rows(target.matrix)
    )
    aligned = wordvane.align(source, target)
    np.testing.assert_allclose(aligned.matrix, source.matrix @ rotation, atol=1e-4)
    assert aligned.metadata["alignment"]["anchors"] == 45


@pytest.mark.parametrize("pattern", ["w{0} v{0}\n", "w{0}\tv{0}\r\n\r\n", '"w{0}";"v{0}"\n'])
def test_align_with_pairs_file(make_random_vectors, tmp_path, pattern):
    source = make_random_vectors()
    expected = source.matrix @ ortho_group.rvs(16, random_state=0)[:12]
    target = wordvane.Vectors([f"v{i}" for i in range(60)], expected)
    path = tmp_path / "list.txt"
    path.write_bytes("".join(map(pattern.format, [*range(20), 99])).encode("utf-8-sig"))
    with pytest.warns(wordvane.WordvaneWarning, match="1 of 21 pairs"):
        aligned = wordvane.align(source, target, pairs=path)
    np.testing.assert_allclose(aligned.matrix, expected, atol=1e-4)
    with pytest.raises(wordvane.SettingError, match=r"share no word.*pairs="):
        wordvane.align(source, target)
    with pytest.warns(wordvane.WordvaneWarning, match=r"1 anchor\(s\) for 12 dimensions"):
        wordvane.align(source, target, pairs={"w1": "v1"})


def test_align_rotates_subwords(subword_vectors):
    rotation = ortho_group.rvs(12, random_state=0)
    target = wordvane.Vectors(subword_vectors.words, subword_vectors.matrix @ rotation)
    aligned = wordvane.align(subword_vectors, target)
    np.testing.assert_allclose(aligned["unseen"], subword_vectors["unseen"] @ rotation, atol=1e-5)


def test_align_reports_held_out_metrics(make_random_vectors):
    source, rng = make_random_vectors(600, 40), np.random.default_rng(1)
    noisy = normalize_rows(source.matrix) + rng.normal(0, 0.1, (600, 40))
    target_words = [f"v{i}" for i in range(600)]
    target = wordvane.Vectors(target_words, noisy @ ortho_group.rvs(40, random_state=0))

    def get_alignment_metrics(paired_words):
        pairs = list(zip(source.words, paired_words, strict=False))
        return wordvane.align(source, target, pairs=pairs).metadata["alignment"]

    correct, shuffled = (
        get_alignment_metrics(target_words[:500]),
        get_alignment_metrics(rng.permutation(target_words)[:50].tolist()),
    )
    assert (correct["held_out"], correct["candidates"], shuffled["held_out"]) == (100, 600, 10)
    assert correct["precision"] > 0.95
    assert correct["mean_cosine"] == pytest.approx(1 / np.sqrt(1.4), abs=0.03)
    assert shuffled["precision"] == 0
    assert abs(shuffled["mean_cosine"]) < 0.15


def test_align_holds_out_all_copies_of_duplicate_pair(make_random_vectors):
    source, target = make_random_vectors(60, 40), make_random_vectors(60, 40, seed=1)
    pairs = [(word, word) for word in source.words[:30]] * 3
    assert wordvane.align(source, target, pairs=pairs).metadata["alignment"]["precision"] < 0.2
