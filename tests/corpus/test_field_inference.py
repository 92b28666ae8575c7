import unicodedata

import numpy as np
import pytest

from tests.corpus.helpers import read_field
from wordvane import SettingError, WordvaneWarning, read_corpus

NAN = float("nan")


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ([".5", "-.125", "2", "."], [0.5, -0.125, 2, NAN]),
        (["1,234", "987", "1,000,000.5"], [1234, 987, 1_000_000.5]),
        (["1.234,5", "0,25", "#N/A"], [1234.5, 0.25, NAN]),
        (["1\u202f234", "1’000", "−3", "+4", "1E+03"], [1234, 1000, -3, 4, 1000]),
        (["$1,200.00", "($5.25)", "-$3", "$-2"], [1200, -5.25, -3, -2]),
        (["12%", "7.5 %", "NA", ".a"], [12, 7.5, NAN, NAN]),
        (["１２", "٣", "4.5"], [12, 3, 4.5]),
        (["１．５", "－２", "4.5"], [1.5, -2, 4.5]),
        (["950.00", "12.50"], [950, 12.5]),
    ],
)
def test_infer_schema_numbers(cells, expected):
    documents = read_field(cells)
    assert documents.field_types == {"value": "number"}
    np.testing.assert_array_equal(documents["value"], expected)


@pytest.mark.parametrize(
    "cells",
    [
        ["1.1", "1.10", "1.2"],
        ["2020.1", "2020.10"],
        ["1.2.3", "1.10.2"],
        ["02134", *map(str, range(90_000, 90_015))],
        ["$5", "€5"],
        ["(1)", "(2)"],
        ["18-24", "25-34"],
        ["1,2", "2,5"],
        ["Portland, Maine", "Portland, Oregon", "Portland"],
        ["Yes", "None", "March 3"],
    ],
)
def test_infer_schema_keeps_codes_as_labels(cells):
    documents = read_field(cells)
    assert (documents.field_types["value"], documents["value"].tolist()) == ("category", cells)


def test_infer_schema_warns_about_mostly_numeric_labels():
    with pytest.warns(WordvaneWarning, match="'value'.*labels because of '3a'"):
        assert read_field(["1", "2", "3", "3a"]).field_types == {"value": "category"}


def test_infer_schema_warns_about_invalid_cells():
    with pytest.warns(WordvaneWarning, match=r"2 cell.*'value'.*'n\.d\.', 'unknown'"):
        documents = read_field([*map(str, range(1990, 2010)), "n.d.", "unknown"])
    np.testing.assert_array_equal(documents["value"], [*range(1990, 2010), NAN, NAN])


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("2021-03-25", "2021-03-25"),
        ("2021/3/25 7:05", "2021-03-25T07:05"),
        ("2021-03-25T23:30:10.250-05:00", "2021-03-25T23:30:10.250"),
        ("2021-03-25 23:59:59.999999Z", "2021-03-25T23:59:59.999"),
        ("3/25/21 12:05 AM", "2021-03-25T00:05"),
        ("25/03/2021, 1:05:09 pm", "2021-03-25T13:05:09"),
        ("25.03.2021", "2021-03-25"),
        ("3/25/65", "1965-03-25"),
        ("25-Mar-65", "1965-03-25"),
        ("0987-03-25", "0987-03-25"),
        ("25mar2021", "2021-03-25"),
        ("25-Mar-21", "2021-03-25"),
        ("March 25th, 2021", "2021-03-25"),
        ("Thu Mar 25 20:19:24 +0000 2021", "2021-03-25T20:19:24"),
        ("Thu, 25 Mar 2021 20:19:24 GMT", "2021-03-25T20:19:24"),
        ("2021年3月25日", "2021-03-25"),
        ("2021-03", "2021-03-01"),
        ("Mar 2021", "2021-03-01"),
        ("Mar-21", "2021-03-01"),
        ("2021Q2", "2021-04-01"),
    ],
)
def test_infer_schema_dates(cell, expected):
    values = read_field([cell, "NA"])["value"]
    np.testing.assert_array_equal(values, np.array([expected, "NaT"], "datetime64[ms]"))


@pytest.mark.parametrize("number", [1616630400, 1616630400000, 20210325, 44280])
def test_infer_schema_numeric_dates_by_field_name(number):
    table = {"text": ["a"], "start_date": [number], "user_id": [number]}
    rows = read_corpus(table, column="text").documents.rows([0])
    assert rows == [{"start_date": "2021-03-25", "user_id": number}]


def test_infer_schema_converts_mixed_time_zones_to_utc():
    values = read_field(["2021-03-25T23:00:00-05:00", "2021-03-26T09:30:00+05:30"])["value"]
    assert values[0] == values[1] == np.datetime64("2021-03-26T04:00")


def test_infer_schema_decides_date_order_by_whole_column(small_shards):
    assert str(read_field(["1/2/2020"] * 50 + ["13/2/2020"])["value"][0]) == "2020-02-01"
    assert str(read_field(["1/2/2020"] * 50 + ["2/13/2020"])["value"][0]) == "2020-01-02"


@pytest.mark.parametrize("cells", [["01/02/2020", "03/04/2020"], ["13/02/2020", "02/13/2020"]])
def test_get_field_rejects_ambiguous_dates(cells):
    documents = read_field(cells)
    assert documents.rows([0]) == [{"value": cells[0]}]
    with pytest.raises(SettingError, match=r"'value'.*day-first or month-first.*field_types"):
        documents["value"]


def test_infer_schema_merges_label_variants():
    decomposed = unicodedata.normalize("NFD", "Québec")
    documents = read_field(["québec", "Québec", decomposed, " Québec\xa0", "[deleted]", "Ontario"])
    assert documents["value"].tolist() == [*["Québec"] * 4, None, "Ontario"]


@pytest.mark.parametrize(
    ("others", "expected"),
    [(["ZA", "BW", "DE"], "NA"), (["D", "R"], None), (["NY", "TX", "CA"], None)],
)
def test_infer_schema_na_among_country_codes(others, expected):
    assert read_field(["NA", *others])["value"][0] == expected


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["Mar", "Jan", "Apr", "Feb"], ("Jan", "Feb", "Mar", "Apr")),
        (["wave 10", "wave 2"], ("wave 2", "wave 10")),
    ],
)
def test_get_field_label_order(cells, expected):
    assert read_field(cells).get_field("value").labels == expected


@pytest.mark.parametrize(
    "cells",
    [
        [["oil", "gas"], ["gas"], ["oil"], []],
        ["oil; gas", "Gas;gas", "oil", "NA"],
        ["oil|gas", "gas", "oil", ""],
        ["oil, gas", "gas", "oil", ""],
        ["['oil', 'gas']", "['gas']", "['oil']", "[]"],
    ],
)
def test_infer_schema_multi_valued(cells):
    field = read_field(cells).get_field("value")
    assert (field.type, field.labels) == ("categories", ("gas", "oil"))
    assert field.membership.to_matrix().toarray().tolist() == [[1, 1], [1, 0], [0, 1], [0, 0]]


@pytest.mark.parametrize(
    "cells",
    [
        ["I waited; nobody came to help", "The ward was clean; staff were kind"],
        ["no"] * 30 + ["my neighbor's dog bit me", "the nurse was very rude"],
        [f"user{index}" for index in range(40)],
        [
            [
                "I was treated for asthma on the second floor last May",
                "It did not help me at all, sadly enough",
            ],
            [],
        ],
    ],
)
def test_infer_schema_free_text(cells):
    assert read_field(cells).field_types == {"value": "text"}


@pytest.mark.parametrize(
    ("cells", "declared", "expected"),
    [
        (["2", "10"], "category", ["2", "10"]),
        (["007", "010"], "number", [7, 10]),
        (["01.02.20", "03.04.20"], "%d/%m/%Y", ["2020-02-01", "2020-04-03"]),
        (["2020|45"], "%Y|%j", ["2020-02-14"]),
        (["1999", "2001"], "datetime", ["1999-01-01", "2001-01-01"]),
        (["43831"], "datetime", ["2020-01-01"]),
        (["a;b", "c;d"], "categories", ["a, b", "c, d"]),
        (["a", "A"], "text", ["a", "A"]),
        (["LOW", "NA"], ["low", "NA"], ["low", "NA"]),
    ],
)
def test_field_types_overrides_inference(cells, declared, expected):
    documents = read_field(cells, field_types={"value": declared})
    assert [row["value"] for row in documents] == expected


@pytest.mark.parametrize(
    ("field_types", "message"),
    [
        ({"value": "float"}, r"field_types\['value'\].*'float'"),
        ({"value": "number"}, "field_types=.*'red'"),
        ({"color": "text"}, "no field 'color'"),
        ("text", "field_types must be a dict"),
    ],
)
def test_field_types_rejects_invalid_value(field_types, message):
    with pytest.raises(SettingError, match=message):
        read_field(["red"], field_types=field_types)
