import pytest

from wordvane.io.tables.columns import to_strings
from wordvane.io.tables.readers import open_table


@pytest.fixture
def read_cells():
    """A function that returns the column names and the non-empty rows of a table."""

    def read_source(source, **options):
        rows = []
        with open_table(source, **options) as table:
            for batch in table.iter_batches():
                columns = map(to_strings, batch.drop_empty_rows().columns)
                rows += map(list, zip(*columns, strict=True))
            return table.column_names, rows

    return read_source


@pytest.fixture
def read_table_file(tmp_path, read_cells):
    """A function that writes its argument to a file and applies `read_cells` to it."""

    def write_and_read(content, **options):
        (tmp_path / "t").write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_cells(tmp_path / "t", **options)

    return write_and_read
