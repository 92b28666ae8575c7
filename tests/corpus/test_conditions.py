from datetime import date, datetime

import numpy as np
import pandas as pd
import pytest

from tests.corpus.helpers import read_field
from wordvane import SettingError

AGES = ["19.9", "20", "20.5", "30", "30.5", "NA"]
TIMES = ["2020-01-31 23:59", "2020-02-01", "2020-04-30 18:00", "2020-05-01", "2021-02-03", ""]


@pytest.mark.parametrize(
    ("cells", "condition", "expected"),
    [
        (AGES, slice(20, 30), [1, 2, 3]),
        (AGES, "20..30", [1, 2, 3]),
        (AGES, range(20, 30), [1, 2]),
        (AGES, ["..19.9", "30.5"], [0, 4]),
        (AGES, None, [5]),
        (TIMES, slice("2020-02-01", "2020-04-30"), [1, 2]),
        (TIMES, slice(date(2020, 2, 1), pd.Timestamp("2020-04-30")), [1, 2]),
        (TIMES, slice(None, datetime(2020, 4, 30, 17)), [0, 1]),
        (TIMES, "2020-05..", [3, 4]),
        (TIMES, "2020-Q2", [2, 3]),
        (TIMES, 2021, [4]),
        (TIMES, range(2019, 2021), [0, 1, 2, 3]),
        (TIMES, np.datetime64("2020-04-30"), [2]),
        (["13/02/2020", "01/02/2020"], "01/02/2020", [1]),
        (["Jan", "Mar", "Apr", "Feb"], "feb..Mar", [1, 3]),
        (["a..b", "c"], "a..b", [0]),
        (["Female", "female", "male"], "FEMALE", [0, 1]),
        (["100000000000000001", "100000000000000002"], 100000000000000002, [1]),
    ],
)
def test_match_condition_selects_documents(cells, condition, expected):
    assert read_field(cells).find_indices(None, {"value": condition}).tolist() == expected


@pytest.mark.parametrize(
    ("cells", "condition", "message"),
    [
        (AGES, "young..30", "value.*'young'"),
        (AGES, slice(20, 30, 2), "value=.*step"),
        (TIMES, "03/02/2021", "value.*'03/02/2021'"),
        (["a", "b"], slice("a", "b"), "interval.*'value'"),
    ],
)
def test_match_condition_rejects_invalid_condition(cells, condition, message):
    with pytest.raises(SettingError, match=message):
        read_field(cells).find_indices(None, {"value": condition})
