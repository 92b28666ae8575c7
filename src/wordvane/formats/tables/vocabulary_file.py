"""The vocabulary file of a matrix without words: one word per line, or a table."""

import io
import re

from wordvane.formats.registry import WORD_NAMES
from wordvane.formats.source import LoadConfig, ModelFile
from wordvane.io.tables.columns import to_strings
from wordvane.io.tables.readers import open_table
from wordvane.io.tables.word_column import LABEL_COLUMN_NAMES, find_word_column

# Several cells, a quoted word, or a word after its row number (but not the word 1,000).
_TABLE_ROW = re.compile(r'.*\t.*|".*"|\d+,(?!\d{3}\b).*')


def read_row_words(file: ModelFile, row_count: int, options: LoadConfig) -> list[str]:
    """Read the words of a matrix with `row_count` rows. One extra line is a header."""
    lines = file.lines
    has_header = len(lines) == row_count + 1
    if has_header:
        has_column_name = lines[0].strip('"').lower() in (*WORD_NAMES, *LABEL_COLUMN_NAMES)
        is_table = has_column_name or bool(re.search("[,;\t]", lines[0])) or "\t" in lines[1]
    else:
        is_table = options.format != "projector" and all(map(_TABLE_ROW.fullmatch, lines))
    if not is_table:
        return lines
    text = "\n".join(lines)
    if has_header and lines[1].count("\t") > lines[0].count("\t"):
        text = f"\t{text}"  # R writes no name for its column of row names.
    with open_table(
        io.StringIO(text), file.name, expected_names=WORD_NAMES, has_header=has_header
    ) as table:
        if options.column:
            column: int | None = table.find_column(options.column, "column")
        else:
            column = find_word_column(table, WORD_NAMES, fallback="distinct")
        assert column is not None
        batches = table.iter_batches([column])
        return [word for batch in batches for word in to_strings(batch.columns[0])]
