"""The memory that calamine needs for a workbook, which it cannot stream."""

import re
import zipfile

from wordvane.io.file_types import FileType
from wordvane.io.parser_memory import get_parser_budget
from wordvane.io.streams import InputStream

# The memory of the cells, in calamine and in Python, per byte of the file. Numbers are mostly XML
# markup, and take about as much as it does. Text is copied, and dominates the compressed size.
_BYTES_PER_COMPRESSED_BYTE = 6
_BYTES_PER_BINARY_BYTE = 12
# calamine allocates the entire rectangle around the cells of a sheet, up to a maximum.
_CELL_BYTES = 32
_MAX_CELL_COUNT = 100_000_000
_BLOCK_BYTES = 1 << 20
_MAX_TAG_BYTES = 100
_NONEMPTY_CELL = re.compile(rb'<c r="([A-Z]{1,3})(\d{1,7})"[^<>]*+><(?:v|is|f)')


def estimate_workbook_bytes(stream: InputStream, max_text_bytes: int) -> int:
    """Estimate the peak memory of reading `stream`, which must be seekable."""
    if stream.content_type is not FileType.ZIP:
        return _BYTES_PER_BINARY_BYTE * stream.get_size()
    with zipfile.ZipFile(stream) as archive:
        members = archive.infolist()
        xml_members = [member for member in members if member.filename.endswith(".xml")]
        byte_count = sum(
            member.file_size + _BYTES_PER_COMPRESSED_BYTE * member.compress_size
            for member in xml_members
        )
        binary_members = [member for member in members if member.filename.endswith(".bin")]
        byte_count += _BYTES_PER_BINARY_BYTE * sum(member.file_size for member in binary_members)
        # Finding the rectangles costs a pass over the file, so skip it if they cannot matter.
        if 0 <= get_parser_budget(max_text_bytes) - byte_count < _CELL_BYTES * _MAX_CELL_COUNT:
            areas = (_measure_sheet_area(archive, member) for member in xml_members)
            byte_count += _CELL_BYTES * max(areas, default=0)
    stream.seek(0)
    return byte_count


def _measure_sheet_area(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> int:
    """Return the number of cells up to the last used row and column of an .xlsx sheet."""
    column_names: set[bytes] = set()
    row_count = 0
    with archive.open(member) as file:
        tail = b""
        while block := file.read(_BLOCK_BYTES):
            if cells := _NONEMPTY_CELL.findall(tail + block):
                column_names.update(column_name for column_name, _ in cells)
                row_count = int(cells[-1][1])
            tail = block[-_MAX_TAG_BYTES:]
    return row_count * max(map(_to_column_number, column_names), default=0)


def _to_column_number(column_name: bytes) -> int:
    """Convert A to 1, and AA to 27."""
    number = 0
    for letter in column_name:
        number = 26 * number + letter - ord("A") + 1
    return number
