import pandas as pd

import wordvane


def test_find_duplicates_saves_table_and_corpus(run_command):
    texts = ["the mill is by the river", "a boat waits", "The mill is by the river."]
    pd.DataFrame({"text": texts, "day": [1, 2, 3]}).to_csv("news.csv", index=False)
    outputs = "-o", "copies.csv", "--drop-duplicates", "clean.safetensors"
    result = run_command("find-duplicates", "news.csv", "--column", "text", *outputs)
    assert "1 of 3 documents" in result.out
    assert pd.read_csv("copies.csv").to_numpy().tolist() == [[2, 0, 1]]
    assert list(wordvane.read_corpus("clean.safetensors").texts()) == texts[:2]
