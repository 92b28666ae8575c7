"""The reader of Parquet files, which streams them in batches of bounded size."""

from collections.abc import Iterator

import pyarrow as pa
from pyarrow import parquet

from wordvane.io.parser_memory import check_parser_memory
from wordvane.io.streams import InputStream, wrap_read_errors
from wordvane.io.tables.options import TableOptions
from wordvane.io.tables.table import BATCH_BYTES, BATCH_ROW_COUNT

# A page is in memory compressed, decompressed and decoded.
_PAGE_COPY_COUNT = 3


def iter_parquet_batches(
    stream: InputStream, name: str, options: TableOptions
) -> Iterator[pa.RecordBatch]:
    """Yield the rows of a Parquet file. `stream` must be seekable."""
    with wrap_read_errors(name):
        file = parquet.ParquetFile(
            stream, page_checksum_verification=True, pre_buffer=False, buffer_size=1 << 20
        )
        row_groups = list(map(file.metadata.row_group, range(file.num_row_groups)))
        page_bytes = max(map(_estimate_dictionary_bytes, row_groups), default=0)
        check_parser_memory(_PAGE_COPY_COUNT * page_bytes, name, options.max_row_length)
        row_sizes = [group.total_byte_size // (group.num_rows or 1) for group in row_groups]
        row_count = BATCH_BYTES // max([1, *row_sizes])
        yield from file.iter_batches(min(max(row_count, 1), BATCH_ROW_COUNT))


def _estimate_dictionary_bytes(row_group: parquet.RowGroupMetaData) -> int:
    """Estimate the size of the dictionary pages, where Arrow puts 1,024 texts of any length."""
    return sum(
        (column.data_page_offset - column.dictionary_page_offset)
        * column.total_uncompressed_size
        // (column.total_compressed_size or 1)
        for column in map(row_group.column, range(row_group.num_columns))
        if column.dictionary_page_offset
    )
