import json

import pytest

import wordvane


def test_bias_commands_match_library(run_command, model_path, analogy_vectors, tmp_path):
    (tmp_path / "x.txt").write_text("man\nking\n", "utf-8")
    result = run_command("weat", model_path, "x.txt", "woman,queen", "prince", "café", "--json")
    expected = wordvane.weat(analogy_vectors, ["man", "king"], ["woman", "queen"], "prince", "café")
    assert json.loads(result.out)["effect_size"] == expected.effect_size
    assert (
        "(exact)" in run_command("weat", model_path, "x.txt", "woman,queen", "prince", "café").out
    )
    ranked = json.loads(run_command("rank-words", model_path, "man:woman", "-n", 1, "--json").out)
    assert [item["word"] for item in ranked] == ["queen", "prince"]
    run_command("remove-direction", model_path, "man:woman", "--keep", "man,woman", "-o", "neutral")
    neutral = wordvane.load("neutral")
    assert neutral.similarity("king", "queen") == pytest.approx(1)
    assert neutral.similarity("man", "woman") == 0
