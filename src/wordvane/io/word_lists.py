"""Reading word lists: one word per line, several per line, a printed list or a table column."""

import io
import re

from wordvane.exceptions import FileError
from wordvane.io.encoding import open_text
from wordvane.io.file_types import JSON_RECORD_TYPES, FileType, detect_content_type
from wordvane.io.printed_lists import parse_printed_list
from wordvane.io.streams import InputStream, open_input, read_lines
from wordvane.io.tables.columns import to_column, to_numbers, to_strings
from wordvane.io.tables.csv_writer import unescape_formula
from wordvane.io.tables.dialect import NO_DELIMITER, Dialect, detect_delimiter
from wordvane.io.tables.header import has_expected_name, has_word_list_header
from wordvane.io.tables.numerals import is_number
from wordvane.io.tables.readers import STRUCTURED_TABLE_TYPES, open_table
from wordvane.io.tables.word_column import find_text_columns, find_word_column
from wordvane.utils.progress import log_info
from wordvane.utils.types import PathLike

_COLUMN_NAMES = {"word", "words", "token", "tokens", "term", "terms", "stopword", "stopwords"}
# A comment (but not "# 9", which is the count of the word "#"), or a Markdown code fence.
_COMMENT = re.compile(r"^(?:#+ +(?!\d+$)\S.*|```\w*)$", re.MULTILINE)
# In a shorter file, trailing numbers are taken as counts only if they are in descending order.
_MIN_UNSORTED_COUNT_ROWS = 20


def read_word_list(location: PathLike, encoding: str | None = None) -> list[str]:
    """Read a list of words from a file, for example stop words.

    The file may have one word or phrase per line, several words per line, words with counts, a
    JSON or Python list, or a table with a `word` column or a single text column.

    Args:
        location: A path, a URL, or "-" for standard input. The file may be compressed.
        encoding: The text encoding. It is needed only if the file is not UTF-8 or Windows-1252
            and has no byte order mark.

    Returns:
        The distinct words, in order of first occurrence.

    Raises:
        FileError: If the file is unreadable or contains no words, or if its layout is ambiguous.
        SettingError: If `encoding` is not a known text encoding.
    """
    name = str(location)
    with open_input(location) as stream:
        if stream.content_type in STRUCTURED_TABLE_TYPES:
            words = _read_word_column(stream, name, encoding)
        else:
            with open_text(stream, name, encoding) as file:
                text = re.sub(r"\r\n?", "\n", file.read())
            words = parse_printed_list(text) or _parse_lines(
                _COMMENT.sub("", text), name, is_csv=stream.file_type is FileType.CSV
            )
    if not any(words):
        raise FileError(f"{name} contains no words")
    return list(dict.fromkeys(filter(None, words)))


def read_word_rows(location: PathLike, encoding: str | None = None) -> list[list[str]]:
    """Read the words of each non-empty line. Lines may differ in length."""
    text = _COMMENT.sub("", "\n".join(read_lines(location, encoding)))
    rows = Dialect(detect_delimiter(text, allow_spaces=True)).iter_rows(text)
    return [words for row in rows if (words := list(filter(None, map(str.strip, row.cells))))]


def _parse_lines(text: str, name: str, *, is_csv: bool) -> list[str]:
    """Return one column if `text` is a table, or else all of its cells."""
    lines = [line for line in text.split("\n") if line.strip(" \t")]
    if any(detect_content_type(line.encode()) in JSON_RECORD_TYPES for line in lines[:2]):
        raise FileError(f"{name} is JSON with other text above it")
    # "word" can be an entry of the list, so it is a column name only in a CSV file or a table.
    expected_names = _COLUMN_NAMES if is_csv else ()
    # "|" is not a candidate, because sense2vec has words such as duck|NOUN.
    delimiter = detect_delimiter(text, expected_names, candidates="\t;,", allow_spaces=True)
    rows = list(map(Dialect(delimiter).split_row, lines))
    if len(rows) > 1 and delimiter != NO_DELIMITER:
        has_header = has_expected_name(rows[0], _COLUMN_NAMES) and len(set(map(len, rows))) == 1
        has_counts = all(len(row) > 1 and _is_count(row[-1]) for row in rows[1:])
        if delimiter != " ":
            is_table = is_csv or has_counts or has_header
        else:
            is_table = has_counts and (has_header or _is_frequency_list(rows, name))
        if is_table:
            return _read_word_column(io.StringIO(text), name)
        if delimiter == " ":  # Each line is a phrase.
            rows = list(map(Dialect(NO_DELIMITER).split_row, lines))
    if is_csv and len(rows) > 1 and has_word_list_header(lines, _COLUMN_NAMES):
        rows = rows[1:]
    return [cell.strip(" \t") for row in rows for cell in row]


def _is_count(cell: str) -> bool:
    return is_number(cell.replace(",", "").rstrip("% "))


def _is_frequency_list(rows: list[list[str]], name: str) -> bool:
    """Return whether rows that end in numbers are word counts, and not phrases like `windows 7`."""
    is_rectangular = len(set(map(len, rows))) == 1 and all(map(_is_count, rows[0][1:]))
    is_mostly_distinct = 2 * len({row[0] for row in rows}) > len(rows)
    if not (is_rectangular and is_mostly_distinct):
        return False
    if len(rows) < _MIN_UNSORTED_COUNT_ROWS:
        counts = to_numbers(to_column([row[-1] for row in rows]))[0].tolist()
        if counts != sorted(counts, reverse=True):
            raise FileError(
                f"{name}: {' '.join(rows[0])!r} may be a phrase, or a word and its count: "
                "quote each phrase, or put a comma before each count"
            )
        log_info(f"{name} is read as words and counts. Phrases must be quoted.")
    return True


def _read_word_column(
    source: InputStream | io.StringIO, name: str, encoding: str | None = None
) -> list[str]:
    with open_table(
        source, name, expected_names=_COLUMN_NAMES, encoding=encoding, allow_spaces=True
    ) as table:
        column = find_word_column(table, _COLUMN_NAMES, fallback="first")
        if column is None:
            if find_text_columns(table):
                raise table.make_error('it has several text columns: name one of them "word"')
            # All columns are numeric, so use the first that is not an unnamed index.
            column = next((index for index, label in enumerate(table.column_names) if label), 0)
        return [
            unescape_formula(word.strip(" "))
            for batch in table.iter_batches([column])
            for word in to_strings(batch.columns[0])
        ]
