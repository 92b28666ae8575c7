"""`convert`, `shrink` and `neighbors_kept`, and the convert and merge commands."""

import json

import numpy as np
import pytest

import wordvane


@pytest.fixture(scope="module")
def source_vectors():
    matrix = np.random.default_rng(0).normal(size=(120, 16)) * np.linspace(3, 0.2, 16) + 1
    return wordvane.Vectors([f"w{i}" for i in range(120)], matrix)


def find_nearest_rows(matrix):
    normalized_rows = matrix / np.linalg.norm(matrix, axis=1, keepdims=True)
    return [set(row[1:11]) for row in np.argsort(-normalized_rows @ normalized_rows.T)]


def test_convert_applies_pca_and_reports_neighbors_kept(tmp_path, source_vectors, run_command):
    wordvane.save(source_vectors, tmp_path / "m.bin")
    options = ["--limit", 100, "--dimensions", 5, "--precision", "int8", "--json"]
    result = json.loads(run_command("convert", tmp_path / "m.bin", tmp_path / "out", *options).out)
    original, written = source_vectors.matrix[:100], wordvane.load(tmp_path / "out").matrix
    u, s, _ = np.linalg.svd(original - original.mean(axis=0), full_matrices=False)
    np.testing.assert_allclose(np.abs(written), np.abs(u * s)[:, :5], atol=0.05)
    fractions = [
        len(first & second) / 10
        for first, second in zip(
            find_nearest_rows(original), find_nearest_rows(written), strict=True
        )
    ]
    assert result["neighbors_kept"] == pytest.approx(np.mean(fractions))
    assert (result["words"], result["bytes"]) == (100, (tmp_path / "out").stat().st_size)


def test_shrink_dimensions_drops_pooling_scales(source_vectors):
    pooling = {"unit_length": False, "scales": [1] * 16}
    distilled = wordvane.Vectors(
        source_vectors.words, source_vectors.matrix, metadata={"pooling": pooling}
    )
    assert wordvane.shrink(distilled, dimensions=4).metadata["pooling"] == {"unit_length": False}


def test_neighbors_kept_counts_removed_words_as_lost(source_vectors):
    expected = np.mean(
        [
            sum(row < 60 for row in rows) / 10
            for rows in find_nearest_rows(source_vectors.matrix)[:60]
        ]
    )
    assert wordvane.neighbors_kept(
        source_vectors, wordvane.shrink(source_vectors, limit=60)
    ) == pytest.approx(expected)


def test_convert_limit_keeps_ngrams_and_reports_no_score(
    tmp_path, sparse_subword_vectors, run_command
):
    wordvane.save(sparse_subword_vectors, source := tmp_path / "m")
    result = run_command("convert", source, target := tmp_path / "out", "--limit", 3)
    assert "%" not in result.out and "--no-ngrams" in result.out
    limited = wordvane.load(target)
    assert len(limited) == 3 and np.array_equal(limited["kings"], sparse_subword_vectors["kings"])
    result = wordvane.convert(source, target, limit=3, ngrams=False)
    assert (result.neighbors_kept, wordvane.load(target).subwords) == (None, None)
    assert result.table()[0]["words"] == 3
    for drop_ngrams in (
        lambda: wordvane.convert(source, target, words=["king"]),
        lambda: wordvane.convert(source, tmp_path / "out.txt", limit=3),
        lambda: wordvane.shrink(sparse_subword_vectors, limit=3),
    ):
        with pytest.warns(wordvane.WordvaneWarning, match="n-grams"):
            drop_ngrams()


def test_convert_selects_words_from_file(
    tmp_path, source_vectors, run_command, assert_vectors_equal
):
    wordvane.save(source_vectors, tmp_path / "m.txt")
    (tmp_path / "list").write_bytes(b"w7\r\nw3\r\nmissing\r\n")
    result = run_command(
        "convert", tmp_path / "m.txt", tmp_path / "m.txt", "--words", tmp_path / "list"
    )
    assert result.status == 0 and "'missing'" in result.err and "2 words" in result.out
    assert_vectors_equal(wordvane.load(tmp_path / "m.txt"), source_vectors.subset(["w3", "w7"]))
    assert wordvane.shrink(source_vectors, words=["w7", "w3"]).words == ("w3", "w7")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["out.txt", "--precision", "int8"], "--precision int8"),
        (["out", "--dimensions", "17"], "from 1 to 16"),
        (["out", "--limit", "0"], "at least 1"),
        (["out", "--format", "pickle"], "must be one of"),
        (["out", "--encoding", "invalid"], "not a known text encoding"),
        (["missing/out"], "does not exist"),
    ],
)
def test_convert_reports_invalid_argument_in_one_line(
    tmp_path, source_vectors, run_command, monkeypatch, arguments, message
):
    monkeypatch.chdir(tmp_path)
    wordvane.save(source_vectors, "m")
    result = run_command("convert", "m", *arguments)
    assert (result.status, result.err.count("\n")) == (1, 1) and message in result.err
    assert [path.name for path in tmp_path.iterdir()] == ["m"]


def test_merge_policies_and_command(tmp_path, run_command):
    first, second = (
        wordvane.Vectors(["x", "y"], [[1], [2]]),
        wordvane.Vectors(["z", "y"], [[3], [8]]),
    )
    for keep, value in ("first", 2), ("last", 8), ("mean", 6):
        merged = wordvane.merge(first, second, second, keep=keep)
        assert (merged.words, merged.matrix.tolist()) == (("x", "y", "z"), [[1], [value], [3]])
    with pytest.warns(wordvane.WordvaneWarning, match="1 words, such as 'y'"):
        assert wordvane.merge(first, second)["y"] == 2
    with pytest.raises(wordvane.SettingError, match=r"dimensions.*\[1, 2\]"):
        wordvane.merge(first, wordvane.Vectors(["q"], [[1, 2]]))
    wordvane.save(first, tmp_path / "a")
    wordvane.save(second, tmp_path / "b.txt")
    run_command("merge", tmp_path / "a", tmp_path / "b.txt", "-o", tmp_path / "c", "--keep", "last")
    assert wordvane.load(tmp_path / "c").matrix.tolist() == [[1], [8], [3]]


def test_merge_rejects_overflowing_mean():
    models = wordvane.Vectors(["a"], [[3e38]]), wordvane.Vectors(["a"], [[-3e38]])
    with np.errstate(over="ignore"), pytest.raises(wordvane.SettingError, match="'a' contains"):
        wordvane.merge(*models, keep="mean")


def test_extend_adds_replaces_and_composes_words(sparse_subword_vectors):
    first = wordvane.Vectors(["x"], [[1, 2]])
    assert wordvane.extend(first, "y", [3, 4]).matrix.tolist() == [[1, 2], [3, 4]]
    assert wordvane.extend(first, ["x"], [[5, 6]], replace=True).matrix.tolist() == [[5, 6]]
    with pytest.raises(wordvane.SettingError, match="'x' already"):
        wordvane.extend(first, ["x"], [[5, 6]])
    assert first.matrix.tolist() == [[1, 2]]
    extended = wordvane.extend(sparse_subword_vectors, ["kings"])
    assert "kings" in extended and np.array_equal(
        extended["kings"], sparse_subword_vectors["kings"]
    )
