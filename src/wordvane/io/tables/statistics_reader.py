"""The readers of statistical data files: Stata and SPSS with pyreadstat, and R with rdata."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from wordvane.exceptions import FileError
from wordvane.io.file_types import FileType
from wordvane.io.parser_memory import read_file_bytes, reserve_parser_memory
from wordvane.io.streams import InputStream, wrap_read_errors
from wordvane.io.tables.columns import to_column
from wordvane.io.tables.options import TableOptions
from wordvane.io.tables.sheets import select_sheet
from wordvane.utils.validation import import_extra

# The memory of the parsers: copies of the text, and the Python objects of each cell or string.
_TEXT_COPY_COUNT = 4
_LABELED_CELL_BYTES = 50
_R_STRING_BYTES = 600
# The last byte of the header of each string in an R file.
_R_STRING_TYPE = 9
_ZSAV_SIGNATURE = b"$FL3"
_ZSAV_COMPRESSION_RATIO = 5


def read_labeled_table(
    stream: InputStream, name: str, options: TableOptions, encoding: str | None
) -> pa.Table:
    """Read a Stata or SPSS file, with value labels in place of codes. `stream` must be seekable."""
    pyreadstat = import_extra("pyreadstat", "documents")
    is_stata = stream.content_type is FileType.STATA
    read_file = pyreadstat.read_dta if is_stata else pyreadstat.read_sav
    with wrap_read_errors(f"{name} as {'Stata' if is_stata else 'SPSS'} data"):
        _, header = read_file(stream, output_format="dict", encoding=encoding, metadataonly=True)
        stream.seek(0)
        byte_count = _estimate_labeled_bytes(stream, header.number_rows, header.number_columns)
        with reserve_parser_memory(byte_count, name, options.max_row_length):
            columns, metadata = read_file(stream, output_format="dict", encoding=encoding)
            labels = metadata.variable_value_labels
            # Popping frees the Python objects of each column once it is converted.
            return pa.table(
                {
                    key: _apply_labels(to_column(columns.pop(key)), labels.get(key, {}))
                    for key in list(columns)
                }
            )


def read_r_frame(
    stream: InputStream, name: str, options: TableOptions, encoding: str | None
) -> Any:
    """Read a data frame from an .rds or .RData file, as a pandas data frame."""
    rdata = import_extra("rdata", "documents")
    constructors = {
        **rdata.conversion.DEFAULT_CLASS_MAP,
        "Date": lambda days, _: _convert_r_times(days, "D"),
        "POSIXct": _convert_r_timestamps,
    }
    file_bytes = read_file_bytes(stream, options.max_row_length, copy_count=_TEXT_COPY_COUNT)
    byte_count = _TEXT_COPY_COUNT * len(file_bytes)
    byte_count += _R_STRING_BYTES * file_bytes.count(_R_STRING_TYPE)
    with (
        reserve_parser_memory(byte_count, name, options.max_row_length),
        wrap_read_errors(f"{name} as R data"),
        # rdata warns of each class that it converts to the underlying type, such as a tibble.
        warnings.catch_warnings(action="ignore"),
    ):
        data = rdata.parser.parse_data(file_bytes)
        del file_bytes
        _convert_string_vectors_to_lists(data.object, rdata.parser.RObjectType)
        default_encoding = encoding or data.extra.encoding or "utf-8"
        content = rdata.conversion.convert(data, constructors, default_encoding=default_encoding)
    objects = content if isinstance(content, dict) else {"": content}
    frames = {str(key): value for key, value in objects.items() if hasattr(value, "columns")}
    if not frames:
        raise FileError(f"{name} contains no R data frame: convert the object to one in R")
    sizes = {key: (options.text_column in frame, len(frame)) for key, frame in frames.items()}
    return frames[select_sheet(name, list(frames), options.sheet, sizes)]


def _estimate_labeled_bytes(stream: InputStream, row_count: int | None, column_count: int) -> int:
    is_compressed = stream.head.startswith(_ZSAV_SIGNATURE)
    file_bytes = stream.get_size() * (_ZSAV_COMPRESSION_RATIO if is_compressed else 1)
    # An SPSS file need not declare its row count, but each cell takes at least a byte.
    cell_count = row_count * column_count if row_count else file_bytes
    return _TEXT_COPY_COUNT * file_bytes + _LABELED_CELL_BYTES * cell_count


def _convert_string_vectors_to_lists(root: Any, types: Any) -> None:
    """Turn the string vectors of a parsed R file into lists.

    rdata would pad every text of a column to the length of the longest, at 4 bytes a character.
    """
    nodes = [root]
    while nodes:
        node = nodes.pop()
        if node.info.type is types.STR:
            node.info.type, node.attributes = types.VEC, None
        elif node.info.type in (types.LIST, types.VEC):
            nodes += node.value
        if node.attributes is not None:  # The levels of a factor may be texts too.
            nodes.append(node.attributes)


def _apply_labels(codes: pa.Array, labels: Mapping[Any, str]) -> pa.Array:
    """Return categories in the order of their codes, if every code has a label.

    A scale that has labels only at its ends, or an age with a code for refusals, stays numeric.
    """
    if not labels or not labels.keys() >= set(codes.drop_null().unique().to_pylist()):
        return codes
    categories = list(dict.fromkeys(labels[code] for code in sorted(labels, key=_rank_code)))
    category_indices = {category: index for index, category in enumerate(categories)}
    indices = [None if code is None else category_indices[labels[code]] for code in codes.tolist()]
    return pa.DictionaryArray.from_arrays(pa.array(indices, pa.int32()), categories, ordered=True)


def _rank_code(code: float | str) -> tuple[bool, float | str]:
    """Sort Stata's missing value codes, which are letters, after the numbers."""
    return isinstance(code, str), code


def _convert_r_times(values: Any, unit: str) -> Any:
    import pandas as pd

    finite_values = np.ma.masked_invalid(np.ma.asarray(values, float)).filled(np.nan)
    return pd.to_datetime(finite_values, unit=unit).array


def _convert_r_timestamps(seconds: Any, attributes: Mapping[str, Any]) -> Any:
    """Convert seconds since the epoch to the local time of their own time zone, or else UTC."""
    time_zone = str(attributes.get("tzone", [""])[0]) or "UTC"
    return _convert_r_times(seconds, "s").tz_localize("UTC").tz_convert(time_zone).tz_localize(None)
