import json

import pytest


@pytest.mark.parametrize(
    ("name", "count"),
    [("neighbors", 3), ("doesnt-match", 3), ("project", 4), ("similarity", 2), ("analogy", 3)],
)
def test_split_word_arguments_ignores_commas(run_command, subword_model_path, name, count):
    words = ["cat", "dog", "fox", "owl"][:count]
    expected = run_command(name, subword_model_path, *words)
    assert (
        expected.status == 0
        and run_command(name, subword_model_path, *", ".join(words).split()) == expected
    )
    if name not in ("similarity", "analogy"):
        assert run_command(name, subword_model_path, ",".join(words)) == expected


def test_split_word_arguments_ignores_commas_between_pairs(
    run_command, subword_model_path, tmp_path
):
    images = set()
    for pairs in ["cat:dog", "fox:owl"], ["cat:dog,", "fox:owl"], ["cat:dog,fox:owl"]:
        assert (
            run_command(
                "plot-analogies", subword_model_path, *pairs, "-o", tmp_path / "a.svg"
            ).status
            == 0
        )
        images.add((tmp_path / "a.svg").read_bytes())
    assert len(images) == 1


def test_split_word_arguments_keeps_comma_in_known_word(run_command, subword_model_path):
    words = [",", "so,", "cat1,000"]
    assert (
        list(json.loads(run_command("neighbors", subword_model_path, *words, "--json").out))
        == words
    )
    assert "expected 2 words" in run_command("similarity", subword_model_path, "cat,dog", "fox").err


def test_split_word_arguments_years_and_thousands_separator(run_command, subword_model_path):
    result = json.loads(run_command("neighbors", subword_model_path, "1990,1991", "--json").out)
    assert list(result) == ["1990", "1991"]
    expected = run_command("neighbors", subword_model_path, "cat")
    assert run_command("neighbors", subword_model_path, "cat", "--within", "1,000") == expected
