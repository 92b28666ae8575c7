"""word2vec's text format and fastText's .vec: a header, then one word and its values per line."""

from collections.abc import Iterator

from wordvane.formats.output import encode_words, open_output
from wordvane.formats.source import ModelFile
from wordvane.formats.text_lines import (
    check_last_number,
    iter_line_blocks,
    parse_block,
    write_vector_lines,
)
from wordvane.formats.vectors_builder import VectorsBuilder
from wordvane.formats.word2vec_header import Word2VecHeader, read_header
from wordvane.utils.formatting import format_preview
from wordvane.utils.parallel import parallel_map
from wordvane.utils.progress import track_progress, warn
from wordvane.utils.types import PathLike
from wordvane.vectors.vectors import Vectors


def read_word2vec_text(source: ModelFile) -> Vectors:
    """Read a text file that has a header."""
    header = read_header(source, min_bytes_per_value=len(b" 0"))
    return read_text_rows(source, iter_line_blocks(source), header.dimensions, header)


def write_word2vec_text(vectors: Vectors, path: PathLike) -> None:
    """Write a text file with a header."""
    words = encode_text_words(vectors, path)
    with open_output(path) as file:
        file.write(b"%d %d\n" % vectors.matrix.shape)
        write_vector_lines(file, [word + b" " for word in words], vectors.matrix, b" ")


def encode_text_words(vectors: Vectors, path: PathLike) -> list[bytes]:
    """Encode the vocabulary, rejecting words that a whitespace-separated file cannot store."""
    return encode_words(vectors, path, rb"\s|\A\Z", "empty words, spaces, tabs or newlines")


def read_text_rows(
    source: ModelFile,
    blocks: Iterator[bytes],
    dimensions: int,
    header: Word2VecHeader | None = None,
) -> Vectors:
    """Read the rows in `blocks` of lines, and check their number against `header` if given."""
    builder = VectorsBuilder(source, dimensions, source.estimate_line_count(dimensions))
    line_count = header.raw_bytes.count(b"\n") if header else 0
    last_word = ""
    words_with_spaces: list[str] = []
    # Reading ahead in a stream could fail on data beyond the requested rows.
    map_blocks = map if source.options.is_partial and source.size is None else parallel_map
    parsed_blocks = map_blocks(lambda block: (block, parse_block(block, dimensions)), blocks)
    with track_progress("Reading", source.size) as advance:
        for block, parsed in parsed_blocks:
            words = source.decode_words(parsed.words)
            words_with_spaces += [word for word in words if " " in word or "\t" in word]
            builder.add_rows(words, parsed.rows)
            line_count += parsed.line_count
            if words:
                last_word = words[-1]
            advance(len(block))
            if builder.is_done and (parsed.error_message or block.endswith(b"\n")):
                break
            if parsed.error_message:
                is_terminated = block.count(b"\n") > parsed.line_count
                hint = "" if is_terminated else "; the file may be truncated"
                raise source.make_error(
                    parsed.error_message + hint, position=f"line {line_count + 1:,}"
                )
            if not block[-1:].isspace():
                check_last_number(source, block, f"line {line_count:,}")
    if header and not builder.is_done:
        surplus_count = builder.scanned_row_count - header.word_count
        # The header that GloVe writes does not count the "<unk>" row that it appends.
        if surplus_count and not (surplus_count == 1 and last_word == "<unk>"):
            raise header.make_count_error(source, builder.scanned_row_count)
    if words_with_spaces:
        warn(
            f"{source.name}: {len(words_with_spaces):,} words contain spaces: "
            f"{format_preview(words_with_spaces)}"
        )
    return builder.build()
