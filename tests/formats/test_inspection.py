"""`info`."""

import json

import wordvane


def test_info_escapes_unprintable_words(tmp_path, run_command):
    wordvane.save(wordvane.Vectors(["bad\udcff", "\x1b[2J"], [[3, 4], [0, 0]]), tmp_path / "m")
    assert r"bad\udcff \x1b[2J" in run_command("info", tmp_path / "m").out
    summary = json.loads(run_command("info", tmp_path / "m", "--json").out)
    assert (summary["words"], summary["zero_vectors"], summary["lengths"]["greatest"]) == (2, 1, 5)
