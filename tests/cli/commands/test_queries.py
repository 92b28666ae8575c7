import json

import wordvane
from tests.synthetic import make_topic_words


def test_query_commands_match_library(run_command, trained_model_directory):
    vectors = wordvane.load("model")
    (a, b, *_), (c, *_), *_ = make_topic_words(4, 50)
    result = json.loads(
        run_command("neighbors", "model", a, c, "-n", 3, "--metric", "euclidean", "--json").out
    )
    assert result[c] == [
        neighbor._asdict() for neighbor in vectors.neighbors(c, 3, metric="euclidean")[0]
    ]
    assert run_command("neighbors", "model", a, "--within", f"{b},{c}").out.split()[::2] == [b, c]
    assert json.loads(run_command("similarity", "model", a, b, "--json").out)[
        "similarity"
    ] == vectors.similarity(a, b)
    assert (
        run_command("analogy", "model", a, b, c, "--rule", "mul").out.split()[0]
        == vectors.analogy(a, b, c, rule="mul")[0].word
    )
    assert run_command("doesnt-match", "model", a, c, b).out == f"{c}\n"
    run_command("count", "text.txt", "-o", "counts")
    counts = wordvane.load_counts("counts")
    assert run_command("collocates", "counts", a).out.split()[0] == counts.collocates(a)[0].word
    assert (
        json.loads(run_command("table", "counts", a, b, "--json").out)["values"][0][1]
        == counts[a, b]
    )


def test_calculate_marks_composed_word(run_command, subword_vectors):
    wordvane.save(subword_vectors, "grams.safetensors")
    assert "wnew*" in run_command("calculate", "grams.safetensors", "wnew - w1").err
    assert '"composed": true' in run_command("calculate", "grams.safetensors", "wnew", "--json").out
