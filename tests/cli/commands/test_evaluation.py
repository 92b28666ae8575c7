import json


def test_evaluate_bundled_and_custom_benchmarks(run_command, model_path, tmp_path):
    bundled = json.loads(run_command("evaluate", model_path, "--count-unknown", "--json").out)
    assert [(r["name"], r["total"]) for r in bundled] == [
        ("questions-words", 19_544),
        ("wordsim353", 353),
    ]
    (tmp_path / "mine.txt").write_bytes(b"man king woman queen\nman king woman caf\xe9\n")
    result = run_command(
        "evaluate", model_path, "mine.txt", "--rule=mul", "--wrong=5", "--encoding=cp1252"
    )
    lines = result.out.splitlines()
    assert lines[0] == "mine: accuracy under the rule mul"
    assert lines[2].split()[:2] == ["all", "0.5000"]
    assert lines[-1].split() == ["mine", "man", "king", "woman", "café", "queen"]
