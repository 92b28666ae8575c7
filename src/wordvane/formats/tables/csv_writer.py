"""The CSV and TSV writer: a column of words, and one column per dimension."""

from wordvane.formats.output import encode_words, open_output, split_compression_suffix
from wordvane.formats.text_lines import write_vector_lines
from wordvane.io.encoding import UTF8_BOM
from wordvane.io.tables.csv_writer import format_csv
from wordvane.utils.types import PathLike
from wordvane.vectors.packed_words import encode_word
from wordvane.vectors.vectors import Vectors


def write_csv(vectors: Vectors, path: PathLike) -> None:
    """Write CSV, or TSV if `path` ends in .tsv."""
    uncompressed_path, _ = split_compression_suffix(path)
    delimiter = "\t" if uncompressed_path.lower().endswith(".tsv") else ","
    encode_words(vectors, path)  # This rejects words that are too long to be read back.
    header = ["word", *(f"dimension_{number}" for number in range(1, vectors.dimensions + 1))]
    # The empty second cell adds the delimiter between the word and its numbers.
    prefixes = [
        encode_word(format_csv([(word, "")], delimiter=delimiter).removesuffix("\r\n"))
        for word in vectors
    ]
    with open_output(path) as file:
        file.write(UTF8_BOM + delimiter.join(header).encode() + b"\n")
        write_vector_lines(file, prefixes, vectors.matrix, delimiter.encode())
