import numpy as np
import pandas as pd
import pytest

from tests.corpus.helpers import read_field
from wordvane import SettingError, WordvaneWarning, read_corpus
from wordvane.corpus.grouping import group_documents, parse_bins
from wordvane.corpus.periods import to_datetimes


@pytest.mark.parametrize(
    ("bins", "frequency"),
    [("hour", "h"), ("day", "D"), ("week", "W"), ("month", "M"), ("quarter", "Q"), ("year", "Y")],
)
def test_group_documents_periods_match_pandas(bins, frequency):
    times = pd.to_datetime(np.random.default_rng(0).integers(-(10**8), 10**8, 300), unit="s")
    groups = group_documents(read_field(list(map(str, times))), "value", bins, max_groups=None)
    expected_ids, periods = pd.factorize(times.to_period(frequency), sort=True)
    np.testing.assert_array_equal(groups.group_ids, expected_ids)
    midpoints = periods.start_time + ((periods + 1).start_time - periods.start_time) / 2
    errors = to_datetimes(groups.positions) - midpoints.to_numpy()
    assert np.abs(errors).max() < np.timedelta64(20, "m")


@pytest.mark.parametrize(
    ("bins", "expected"),
    [
        (None, ("2019-12-30", "2020-04-02")),
        ("week", ("2020-W01", "2020-W14")),
        ("month", ("2019-12", "2020-04")),
        ("quarter", ("2019-Q4", "2020-Q2")),
        ("decade", ("2010–2019", "2020–2029")),
        (5, ("2015–2019", "2020–2024")),
        (parse_bins("2019,2020-03,2021"), ("2019-01-01 – 2020-02-29", "2020-03-01 – 2020-12-31")),
    ],
)
def test_group_documents_date_labels(bins, expected):
    groups = group_documents(read_field(["4/2/2020", "12/30/2019"]), "value", bins)
    assert (groups.labels, groups.group_ids.tolist(), groups.is_time) == (expected, [1, 0], True)


def test_group_documents_chooses_period():
    days = np.arange("2019-01-01", "2022-01-01", 3, "datetime64[D]")
    groups = group_documents(read_field(list(map(str, days))), "value")
    assert (groups.labels[0], len(groups.labels), groups.sizes.sum()) == ("2019-Q1", 12, len(days))


def test_group_documents_numeric_edges():
    documents = read_field(["17", "18", "29", "30", "NA"])
    with pytest.warns(WordvaneWarning, match="excluded 1 document"):
        groups = group_documents(documents, "value", [18, 30, 65])
    assert (groups.labels, groups.group_ids.tolist()) == (("18–29", "30–64"), [-1, 0, 0, 1, -1])


def test_group_documents_multi_valued_matches_brute_force():
    generator = np.random.default_rng(0)
    expected = generator.random((60, 4)) < 0.4
    cells = [generator.permutation(np.array(list("abcd"))[row]).tolist() for row in expected]
    included_mask = generator.random(60) < 0.8
    expected[~included_mask] = False
    groups = group_documents(read_field(cells), "value", included_mask=included_mask)
    np.testing.assert_array_equal(groups.to_matrix().toarray(), expected)
    np.testing.assert_array_equal(groups.get_mask(2), expected[:, 2])
    document_ids = generator.integers(60, size=200)
    pairs = np.column_stack(groups.expand(document_ids)).tolist()
    assert sorted(pairs) == np.argwhere(expected[document_ids]).tolist()
    with pytest.raises(SettingError, match="'value' is multi-valued"):
        _ = groups.group_ids


@pytest.mark.parametrize(
    ("cells", "bins", "message"),
    [
        (["a", "b"], 10, "bins=10.*by='value'"),
        (["1", "2"], "month", "bins='month'.*'value'"),
        (["2020-01-01"], "fortnight", "bins='fortnight'"),
        (["2020-01-01"], ["2020", "soon"], "bins.*'soon'"),
        (["2020-01-01"], ["2021", "2020"], "increasing edges"),
    ],
)
def test_group_documents_rejects_invalid_bins(cells, bins, message):
    with pytest.raises(SettingError, match=message):
        group_documents(read_field(cells), "value", bins)


def test_group_documents_reuters_categories(real_data):
    groups = group_documents(read_corpus(real_data / "reuters").documents, "cats")
    assert groups.sizes[groups.labels.index("crude")] == 578
