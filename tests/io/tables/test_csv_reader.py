import csv
import io

import numpy as np
import pytest

from wordvane.io.tables import csv_reader as csv_reader
from wordvane.io.tables.columns import to_strings
from wordvane.io.tables.readers import open_table


@pytest.mark.parametrize("delimiter", ",;|\t")
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_read_csv_table_round_trip_with_small_blocks(
    read_table_file, monkeypatch, delimiter, quoting
):
    monkeypatch.setattr(csv_reader, "_LONG_HEAD_CHARACTERS", 300)
    monkeypatch.setattr(csv_reader, "_BLOCK_CHARACTERS", 50)
    rng, limit = np.random.default_rng(0), csv.field_size_limit()
    characters = ["a", "é", " ", '"', "\n", "\r\n", *",;|"]
    rows = [[str(n), "".join(rng.choice(characters, rng.integers(9))), "z"] for n in range(300)]
    rows[200][1] = "long\n" * 50_000
    csv.writer(text := io.StringIO(), delimiter=delimiter, quoting=quoting).writerows(
        [["id", "text", "z"], *rows]
    )
    assert read_table_file(text.getvalue(), expected_names=["text"]) == (["id", "text", "z"], rows)
    assert csv.field_size_limit() == limit


@pytest.mark.parametrize("blank", ["", "\n", "  \n", "```\n"])
def test_read_csv_table_single_column_skips_blank_lines(tmp_path, blank):
    (tmp_path / "t").write_bytes(f'word\na, b\n{blank}"c\nd"\n""\n{blank}'.encode())
    with open_table(tmp_path / "t", expected_names=["word"]) as table:
        assert to_strings(next(table.iter_batches()).columns[0]) == ["a, b", "c\nd", ""]


@pytest.mark.parametrize("seed", range(60))
def test_read_csv_table_float_columns_match_python(seed, monkeypatch):
    monkeypatch.setattr(csv_reader, "_BLOCK_CHARACTERS", 200)
    monkeypatch.setattr(csv_reader, "_LONG_HEAD_CHARACTERS", 200)
    rng = np.random.default_rng(seed)
    words = ["a", "é", "a,b", 'say "a"', "two\nlines", "a;b", "", "1.5", "a b"]
    number_formats = ["{:.3f}", "{:.17g}", "{:e}", "{:.0f}"] * 20 + ["{:+f}"]
    column_types = rng.permutation(["word", "note", "number", "number", "number"]).tolist()
    rows = [
        [
            rng.choice(number_formats).format(rng.normal() * 10.0 ** rng.integers(-9, 9))
            if column_type == "number"
            else str(rng.choice(words, p=[0.6] + [0.05] * 8))
            for column_type in column_types
        ]
        for _ in range(80)
    ]
    text = io.StringIO()
    dialect = {"delimiter": ",;\t"[seed % 3], "lineterminator": ["\n", "\r\n"][seed % 2]}
    csv.writer(text, **dialect).writerows([column_types, *rows])
    word, float_columns = (
        column_types.index("word"),
        [index for index, column_type in enumerate(column_types) if column_type == "number"],
    )
    with open_table(io.StringIO(text.getvalue().rstrip("\r\n")), expected_names=["word"]) as table:
        batches = list(table.iter_batches([word, *float_columns], float_columns))
    actual = [
        batch.columns[1].to_pylist()
        if len(batch.columns) == 2
        else batch.to_matrix(np.s_[1:], np.float32)
        for batch in batches
    ]
    expected = [[float(row[index]) for index in float_columns] for row in rows]
    assert np.array_equal(np.concatenate(actual), np.float32(expected))
    assert [cell for b in batches for cell in to_strings(b.columns[0])] == [
        row[word] for row in rows
    ]
    assert any(len(batch.columns) == 2 for batch in batches)
