"""JSON files."""

import json

import pytest

import wordvane


@pytest.mark.parametrize("indent", [None, 2])
def test_load_json_object_or_records(load_bytes, small_vectors, assert_vectors_equal, indent):
    rows = {word: small_vectors[word].tolist() for word in small_vectors}
    records = [{"vector": row, "word": word} for word, row in rows.items()]
    assert_vectors_equal(
        load_bytes(json.dumps(rows, indent=indent, ensure_ascii=not indent)), small_vectors
    )
    assert_vectors_equal(load_bytes(json.dumps(records, indent=indent)), small_vectors)
    assert_vectors_equal(load_bytes("\n".join(map(json.dumps, records))), small_vectors)
    assert load_bytes('{"a": [1, 2]}').matrix.tolist() == [[1, 2]]
    for content, message in (
        ('{"a": [1, 2], "b": [1]}', "'b' has 1 numbers"),
        ('{"a": [1, 2], "b": [1, null]}', "'b' is not a vector"),
        ('{"a": [1, 2], "b": [1, ', "line 1"),
    ):
        with pytest.raises(wordvane.FileError, match=message):
            load_bytes(content)
