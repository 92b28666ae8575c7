import json

import pandas as pd


def test_concordance_output_formats_and_where(run_command, tmp_path):
    rows = {"year": [1979, 1980, 1989], "text": ["a mill", "The\x1b Mill.", "=mill br br br"]}
    pd.DataFrame(rows).to_csv("t.csv", index=False)
    stderr = run_command(
        "encode", "t.csv", "--column", "text", "--min-count", "2", "-o", "saved"
    ).err
    assert (
        "3 documents: 8 tokens, 25.0% dropped as rare" in stderr
        and "Most frequent: br mill" in stderr
    )
    stdout = run_command("concordance", "saved", "mill", "--where", "year=1980..1989").out
    assert stdout.splitlines()[1:] == [
        "The\\x1b Mill.                 0  1980",
        "       =mill br br br         1  1989",
    ]
    result = run_command("concordance", "saved", "a", "mill", "--json").out
    assert json.loads(result) == [
        {"left": "", "word": "a mill", "right": "", "document": 0, "year": 1979}
    ]
    run_command(
        "concordance",
        "saved",
        "mill",
        "--where",
        "year=1979",
        "--where",
        "year=1989",
        "-o",
        "o.csv",
    )
    assert pd.read_csv("o.csv").left.str.strip().tolist() == ["a", "'="]
    assert "FIELD=VALUE" in run_command("concordance", "saved", "mill", "--where", "1979").err
