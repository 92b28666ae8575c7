import numpy as np
import pytest

import wordvane
from tests.explorer.sample_corpus import LONG_QUESTION
from wordvane.corpus.grouping import group_documents
from wordvane.explorer.field_choices import describe_fields, list_bin_choices


def make_documents(**fields):
    [row_count] = set(map(len, fields.values()))
    return wordvane.read_corpus({"text": ["a b"] * row_count, **fields}, column="text").documents


def test_describe_fields_of_each_type(survey_path):
    actual = describe_fields(wordvane.read_corpus(survey_path, column="text").documents)
    assert actual["fields"] == ["party", "speaker", "date", "tags", LONG_QUESTION]
    assert actual["excluded"] == {"respondent": "an identifier"}
    assert actual["bins"] == {"date": ["month", "quarter", "year", 2]}
    assert actual["time_field"] == "date"


@pytest.mark.parametrize(
    ("name", "values", "is_comparable"),
    [
        ("number", range(1, 61), False),
        ("code", [f"R_{index:x}z" for index in range(60)], False),
        ("tweet", range(10**12, 7 * 10**12, 10**11), False),
        ("speaker_id", [index // 3 * 17 for index in range(60)], False),
        ("party_id", [index % 7 for index in range(60)], True),
        ("year", range(1950, 2010), True),
        ("paid", [index**2 * 37 for index in range(60)], True),
        ("age", [18 + index % 45 for index in range(60)], True),
    ],
)
def test_describe_fields_excludes_only_identifiers(name, values, is_comparable):
    actual = describe_fields(make_documents(**{name: list(values)}))
    assert actual["fields"] == ([name] if is_comparable else [])
    assert (name in actual["units"]) == (len(set(values)) < 60)


def test_describe_fields_explains_ambiguous_dates():
    documents = make_documents(day=["01/02/2020", "03/04/2020", "05/06/2021"] * 4)
    assert "day-first" in describe_fields(documents)["excluded"]["day"]


@pytest.mark.parametrize("scale", [1e-3, 1, 1e6])
def test_list_bin_choices_respect_the_maximum(scale):
    documents = make_documents(value=(scale * np.random.default_rng(0).normal(size=99)).tolist())
    choices = list_bin_choices(documents.get_field("value"), max_count=8)
    counts = [group_documents(documents, "value", bins).group_count for bins in choices]
    assert 8 >= counts[0] > counts[-1] >= 2
