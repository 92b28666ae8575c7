import numpy as np
import pytest

from wordvane.utils.formatting import format_cell, format_text_table


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (1984, "1984"),
        (np.int64(12345), "12,345"),
        (np.float32(0.1), "0.1000"),
        (3e-9, "3.0e-09"),
        (0.0, "0.0000"),
        (True, "True"),
        (None, ""),
    ],
)
def test_format_cell_formats_by_type(value, text):
    assert format_cell(value) == text


def test_format_text_table_aligns_wide_characters():
    assert format_text_table([("河水", 1), ("river", 20)]) == ["河水    1", "river  20"]
