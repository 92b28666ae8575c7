"""The options of the table readers. This module does not import PyArrow."""

import sys
from collections.abc import Collection
from typing import NamedTuple


class TableOptions(NamedTuple):
    """The arguments of `open_table` that the reader of each format receives."""

    expected_names: Collection[str] = ()
    has_header: bool | None = None
    allow_spaces: bool = False
    min_columns: int = 2
    max_row_length: int = sys.maxsize
    text_column: str | None = None
    sheet: str | None = None
