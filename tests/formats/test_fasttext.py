"""Files written by fastText, and how fastText and gensim read ours."""

import contextlib
from pathlib import Path

import numpy as np
import pytest

import wordvane

gensim = pytest.importorskip("gensim")
fasttext = pytest.importorskip("fasttext")
GENSIM_DATA_DIRECTORY = Path(gensim.__file__).parent / "test" / "test_data"


@pytest.fixture(scope="module")
def labeled_path(tmp_path_factory, sentences):
    path = tmp_path_factory.mktemp("text") / "labeled.txt"
    lines = (f"__label__{i % 300} {' '.join(s)} w{i}\n" for i, s in enumerate(sentences * 2))
    path.write_text("".join(lines), encoding="utf-8")
    return str(path)


def test_load_fasttext_without_magic_number(assert_matches_reference):
    legacy_vectors, text_vectors = (
        wordvane.load(GENSIM_DATA_DIRECTORY / f"lee_fasttext.{extension}")
        for extension in ("bin", "vec")
    )
    assert legacy_vectors.words == text_vectors.words
    # Unlike later versions, these computed n-grams for the end-of-sentence token.
    assert_matches_reference(
        legacy_vectors, text_vectors, [word for word in legacy_vectors if word != "</s>"], 1e-4
    )


def test_load_fasttext_hashes_stored_bytes_in_any_encoding():
    with pytest.warns(wordvane.WordvaneWarning):
        raw = wordvane.load(GENSIM_DATA_DIRECTORY / "cp852_fasttext.bin")
        decoded = wordvane.load(GENSIM_DATA_DIRECTORY / "cp852_fasttext.bin", encoding="cp852")
    assert "který" in decoded and np.array_equal(raw.matrix, decoded.matrix)


@pytest.mark.parametrize(
    "quantize_options",
    [None, {}, {"qnorm": True, "qout": True, "dsub": 3}, {"cutoff": 600, "qnorm": True}],
)
def test_load_fasttext_bin_and_ftz(
    oov_words, tmp_path, labeled_path, quantize_options, assert_matches_reference
):
    options = {
        "dim": 8,
        "minn": 1,
        "maxn": 4,
        "bucket": 700,
        "epoch": 1,
        "thread": 12,
        "verbose": 0,
    }
    model = fasttext.train_supervised(labeled_path, **options)
    if quantize_options is not None:
        model.quantize(**quantize_options)
    model.save_model(str(tmp_path / "m"))
    with pytest.warns(wordvane.WordvaneWarning, match="classifier.* 300 labels"):
        vectors = wordvane.load(tmp_path / "m")
        subset = wordvane.load(tmp_path / "m", words=["kings", "</s>"])
    assert (list(vectors), vectors.metadata["labels"]) == (model.words, model.labels)
    assert_matches_reference(
        vectors,
        model,
        model.words + [word for word in oov_words if len(model.get_subwords(word)[1])],
    )
    assert_matches_reference(subset, model, ["kings", "</s>"])
    is_pruned = "cutoff" in (quantize_options or {})
    with pytest.warns(match="direction") if is_pruned else contextlib.nullcontext():
        wordvane.save(vectors, tmp_path / "resaved", format="fasttext")
    assert_matches_reference(vectors, fasttext.load_model(str(tmp_path / "resaved")), model.words)


def test_load_floret_accepts_only_fasttext_mode(
    tmp_path, sparse_subword_vectors, load_bytes, assert_matches_reference
):
    wordvane.save(sparse_subword_vectors, tmp_path / "m", format="fasttext")
    content = (tmp_path / "m").read_bytes()
    fasttext_mode, floret_mode = (
        content[:52] + np.int32([mode, 1]).tobytes() + content[52:] for mode in (1, 2)
    )
    assert_matches_reference(
        load_bytes(fasttext_mode), sparse_subword_vectors, ["king", "kings"], 1e-5
    )
    for table in floret_mode, "300 2 3 5 2 2166136261 < >\n0 -1.3087 1.235 \n1 -1.8247 1.722 \n":
        with pytest.raises(wordvane.FileError, match=r"floret table.*\.vec"):
            load_bytes(table)


def test_write_fasttext_matches_fasttext_and_gensim(
    tmp_path, sparse_subword_vectors, small_vectors, assert_matches_reference
):
    path = str(tmp_path / "m.bin")
    for vectors, oov_words, tolerance in [
        (sparse_subword_vectors, ["kings", "日本"], 1e-5),
        (small_vectors, [], 0),
    ]:
        wordvane.save(vectors, path, format="fasttext")
        for reference in (
            fasttext.load_model(path),
            gensim.models.fasttext.load_facebook_vectors(path),
        ):
            assert_matches_reference(vectors, reference, [*vectors, *oov_words], tolerance)


def test_write_fasttext_preserves_trained_subword_model(
    tmp_path, sentences, assert_matches_reference
):
    vectors = wordvane.train(sentences, "fasttext", dimensions=16, epochs=20, whiten=0.35)
    path, oov_words = str(tmp_path / "m.bin"), ["kings", "étés", "日本", "русская", "walks"]
    wordvane.save(vectors, path, format="fasttext")
    assert not set(oov_words) & set(vectors) and vectors[oov_words].any(axis=1).all()
    references = fasttext.load_model(path), gensim.models.fasttext.load_facebook_vectors(path)
    for reference in (*references, wordvane.load(path)):
        assert_matches_reference(
            vectors, reference, [*vectors, *oov_words], 1e-5 * vectors.norms.max()
        )
