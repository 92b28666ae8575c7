import json

import pytest

from wordvane import FileError
from wordvane.io.tables import csv_reader as csv_reader
from wordvane.io.tables import json_reader


def test_iter_json_records_mixed_types_and_keys(read_table_file):
    records = [{"a": 1}, {"a": "half \ud83d", "b": ["x"]}]
    assert read_table_file(json.dumps(records)) == (["a", "b"], [["1", ""], ["half  ", "['x']"]])


@pytest.mark.parametrize("indent", [None, 1])
def test_iter_json_records_with_small_chunks(read_table_file, monkeypatch, indent):
    monkeypatch.setattr(json_reader, "_CHUNK_CHARACTERS", 7)
    rows = [['é😀"]\n' * n, "true" if n % 2 else "false"] for n in range(40)]
    records = [{"a": text, "b": flag == "true"} for text, flag in rows]
    array = json.dumps(records, indent=indent)
    assert read_table_file(array) == (["a", "b"], rows)
    assert read_table_file("\n".join(map(json.dumps, records))) == (["a", "b"], rows)
    with pytest.raises(FileError, match="invalid JSON"):
        read_table_file(array[:-1])


@pytest.mark.parametrize("layout", ["array", "lines", "concatenated"])
def test_iter_json_records_accepts_python_json_extensions(read_table_file, monkeypatch, layout):
    monkeypatch.setattr(json_reader, "_CHUNK_CHARACTERS", 3)
    records = [
        {"text": "a, NaN \\ud83d 😀", "x": float("nan"), "id": 2**70},
        {"text": "\ud83d|\ude00", "x": float("-inf"), "id": 2**62},
    ]
    content = {
        "array": json.dumps(records),
        "lines": "\n" + ",\n".join(map(json.dumps, records)),
        "concatenated": "".join(json.dumps(record, indent=1) for record in records),
    }[layout]
    _, rows = read_table_file(content)
    assert rows == [["a, NaN \\ud83d 😀", "", str(2**70)], [" | ", "-inf", str(2**62)]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('[{"a": ' + "[" * 2000 + "]" * 2000 + "}]", "nested too deeply"),
        ('[{"a": 1}, 2]', "row 2: expected an object"),
        ('[{"a": 1}] {"a": 2}', "top level"),
        ('[{"a": 1}, {"a": oops}]', "invalid JSON.*oops"),
    ],
    ids=["depth", "scalar", "mixed", "syntax"],
)
def test_iter_json_records_rejects_malformed_array(read_table_file, content, message):
    with pytest.raises(FileError, match=message):
        read_table_file(content)
