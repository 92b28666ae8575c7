import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from wordvane import FileError
from wordvane.io.tables import csv_reader as csv_reader
from wordvane.io.tables.columns import to_numbers
from wordvane.io.tables.numerals import is_number
from wordvane.io.tables.readers import open_table


def test_find_column_by_name_or_number():
    with open_table(pd.DataFrame({"Id": [1], "Text": ["a"], "text": ["b"]})) as table:
        assert [table.find_column(name, "column") for name in ("ID", "text", 2, "1")] == [
            0,
            2,
            1,
            0,
        ]
        for name in "TEXT", "body", None:
            with pytest.raises(ValueError, match=r"column=, one of: 'Id', 'Text'"):
                table.find_column(name, "column")


def test_to_numbers_agrees_with_is_number(tmp_path):
    numbers = {"1": 1, "+.5": 0.5, " 1e3 ": 1000, "−2,5": -2.5, "-Inf": -np.inf}
    for cell in [*numbers, "", "1,234.5", "1_0", "0x1", "１", "1-", "n/a"]:
        [value], [is_invalid] = to_numbers(pa.array([cell]))
        assert is_number(cell) == (not is_invalid) == (cell in numbers)
        assert is_invalid or value == numbers[cell]
    (tmp_path / "t").write_bytes(b"w,x,y\na,1,2\n,,\nb,3,four\nc,5,6\n")
    with open_table(tmp_path / "t") as table, pytest.raises(FileError, match=r"line 4: 'four'.*y"):
        next(table.iter_batches(float_columns=[1, 2])).drop_empty_rows().to_matrix([1, 2])
