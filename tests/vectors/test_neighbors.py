import json
import pickle

import pandas as pd
import pytest

import wordvane


@pytest.mark.parametrize(
    ("run_query", "columns", "row_count"),
    [
        (lambda v: v.most_similar("w0", topn=40), ["word", "score"], 40),
        (lambda v: v.neighbors(["w0", "w1"], 20), ["query", "word", "score"], 40),
        (lambda v: wordvane.clusters(v, groups=3), ["word", "cluster", "name", "similarity"], 900),
        (lambda v: wordvane.project(v, axes=[("w0", "w1")]), ["word", "w0 → w1"], 900),
    ],
)
def test_results_display_and_convert_to_data_frames(
    make_random_vectors, run_query, columns, row_count, tmp_path
):
    result = run_query(make_random_vectors(900))
    frame = pd.DataFrame(result.table())
    assert (list(frame.columns), len(frame)) == (columns, row_count)
    assert len(repr(result)) < 600 and "<table>" in result._repr_html_()
    assert pickle.loads(pickle.dumps(result)).table() == result.table()
    result.save(tmp_path / "result.csv")
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "result.csv"), frame)


def test_neighbors_is_list_of_pairs(analogy_vectors):
    neighbors = analogy_vectors.most_similar("king", topn=2)
    assert isinstance(neighbors, list) and neighbors == [(word, score) for word, score in neighbors]
    assert dict(json.loads(json.dumps(neighbors))) == dict(neighbors)


def test_results_mark_composed_words(subword_vectors):
    vectors, words = subword_vectors, ["w1", "novel", "w2", "w3"]
    assert vectors.composed(words) == ["novel"]
    for result, flags in [
        (vectors.most_similar("novel", topn=2), [True, True]),
        (vectors.analogy("w1", "w2", "novel", rule="mul"), [True]),
        (vectors.neighbors(words, 1), [False, True, False, False]),
        (wordvane.project(vectors, words), [False, True, False, False]),
        (wordvane.project(vectors, words[2:]).place(vectors, ["novel"]), [False, False, True]),
        (wordvane.project(vectors, words).subset(["novel"]), [True]),
    ]:
        assert result.composed == ("novel",) and "novel*" in repr(result)
        assert [row["composed"] for row in result.table()] == flags
    assert "novel*" in repr(wordvane.clusters(vectors, words))
    assert "*" not in repr(vectors.most_similar("w1"))


@pytest.mark.parametrize(
    ("name", "other_word_count"),
    [("neighbors", 0), ("similarity", 1), ("analogy", 2), ("doesnt-match", 2)],
)
def test_commands_mark_composed_words(
    run_command, subword_vectors, tmp_path, name, other_word_count
):
    wordvane.save(subword_vectors, path := tmp_path / "model.safetensors")
    arguments = (name, path, *["w1", "w2"][:other_word_count])
    assert "novel*" in run_command(*arguments, "novel").err
    assert '"composed": true' in run_command(*arguments, "novel", "--json").out
    known_word_result = run_command(*arguments, "w3", "--json")
    assert "composed" not in known_word_result.out + known_word_result.err


def test_composed_flag_persists_in_stored_rows(subword_vectors, tmp_path):
    wordvane.save(subword_vectors, tmp_path / "whole.safetensors")
    wordvane.save(wordvane.extend(subword_vectors, "novel"), tmp_path / "extended.safetensors")
    words = ["w1", "novel", "w2"]
    for vectors in (
        subword_vectors.subset(words),
        wordvane.load(tmp_path / "whole.safetensors", words=words),
        wordvane.load(tmp_path / "extended.safetensors"),
    ):
        assert "novel" in vectors and vectors.composed(vectors) == ["novel"]
        assert wordvane.project(vectors).composed == ("novel",)
        assert vectors.most_similar("novel").composed == ("novel",)
        flags = {
            row["word"]: row["composed"] for row in vectors.most_similar("w1", topn=99).table()
        }
        assert [word for word in flags if flags[word]] == ["novel"]
