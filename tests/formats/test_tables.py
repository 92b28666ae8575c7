"""Parquet and TensorBoard projector files written by other programs."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import wordvane


def test_load_parquet_column_layouts(tmp_path, small_vectors, assert_vectors_equal):
    path, words = tmp_path / "m", list(small_vectors)
    dimension_columns = {f"d{i}": column for i, column in enumerate(small_vectors.matrix.T)}
    for columns in (
        {"id": range(len(words)), "name": words, **dimension_columns},
        {
            "tag": words[::-1],
            "token": pa.array(words).dictionary_encode(),
            "e": small_vectors.matrix.tolist(),
        },
    ):
        pq.write_table(pa.table(columns), path)
        assert_vectors_equal(wordvane.load(path), small_vectors)
    for columns, message in (
        ({"word": ["a", "b"], "e": [[1.0, 2.0], [1.0]]}, "row 2: the row has 1 numbers"),
        ({"word": ["a", None], "x": [1.0, 2.0]}, "row 2: the word is missing"),
        ({"word": ["a", "b"], "x": [1.0, None]}, "row 2: '' in the column 'x' is not a number"),
        ({"word": ["a"], "x": [1.0], "year": [1999]}, "'year' contains integers"),
    ):
        pq.write_table(pa.table(columns), path)
        with pytest.raises(wordvane.FileError, match=message):
            wordvane.load(path)


def test_load_projector_metadata_with_columns(tmp_path):
    (tmp_path / "vecs.tsv").write_bytes(b"1\t2.5\n3\t4\n")
    (tmp_path / "meta.tsv").write_bytes(b"count\tword\n5\ta\n4\tb\n")
    assert wordvane.load(tmp_path / "vecs.tsv")["b"].tolist() == [3, 4]


@pytest.mark.parametrize(
    "metadata",
    [
        '12"\nb\nc\n',
        'word\n"12"""\nb\nc\n',
        '\tlabel\n0\t"12"""\n1\tb\n2\tc\n',
        'Index\tPart\tLabel\n0\tN\t12"\n1\tN\tb\n2\tV\tc\n',
        '"word"\n"1"\t"12\\""\n"2"\t"b"\n"3"\t"c"\n',
        '"12\\""\n"b"\n"c"\n',
    ],
)
@pytest.mark.parametrize("limit", [None, 2])
def test_load_projector_metadata_from_pandas_and_r(tmp_path, metadata, limit):
    (tmp_path / "vecs.tsv").write_bytes(b"1.5\t2.5\n3.5\t4.5\n5.5\t6.5\n")
    (tmp_path / "meta.tsv").write_bytes(metadata.encode())
    vectors = wordvane.load(tmp_path / "vecs.tsv", limit=limit)
    assert vectors.words == ('12"', "b", "c")[:limit]
    assert vectors.matrix[:, 0].tolist() == [1.5, 3.5, 5.5][:limit]
    (tmp_path / "meta.tsv").write_bytes(b"my list\na\nb\nc\n")
    with pytest.raises(wordvane.FileError, match="4 words but 3 vectors"):
        wordvane.load(tmp_path / "vecs.tsv", limit=limit)
