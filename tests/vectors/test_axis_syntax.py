import random

import pytest

from wordvane import Axis, SettingError
from wordvane.vectors.axis_syntax import format_axis_text, is_axis_text, parse_axis_text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("military:welfare", Axis("military", "welfare")),
        (" he,man : she, woman,", Axis(["he", "man"], ["she", "woman"])),
        ("he, man -> she", Axis(["he", "man"], "she")),
        ("New York→immigr*", Axis("New York", "immigr*")),
        ("man:woman, he:she", Axis.from_pairs([("man", "woman"), ("he", "she")])),
        ("man -> woman, he -> she", Axis.from_pairs([("man", "woman"), ("he", "she")])),
        ("9:00 -> 17:00", Axis("9:00", "17:00")),
        ('"9:00":“a, b”', Axis("9:00", "a, b")),
        ('7":12"', Axis('7"', '12"')),
        ("1,000, few:101,102", Axis(["1,000", "few"], ["101", "102"])),
    ],
)
def test_parse_axis_text_valid_input(text, expected):
    assert parse_axis_text(text, {"1,000"}) == expected
    assert is_axis_text(text)


@pytest.mark.parametrize("text", ["", "man", "man:", ":woman", "a:b:c", "a:b,c,d:e"])
def test_parse_axis_text_rejects_invalid_input(text):
    with pytest.raises(SettingError, match=f"{text!r} is not an axis"):
        parse_axis_text(text)


def test_parse_axis_text_suggests_colon_for_two_words():
    with pytest.raises(SettingError, match="did you mean 'he:man'"):
        parse_axis_text("he,man")


@pytest.mark.parametrize("text", ["he,man", "12:30", "noon, 12:30", '"a:b"'])
def test_is_axis_text_false_for_word_list(text):
    assert not is_axis_text(text, {"12:30"})


def test_format_axis_text_round_trips():
    rng = random.Random(0)
    for _ in range(1000):
        words = ["".join(rng.choices('ab,:->→" “”\\\t\udce9', k=rng.randint(1, 4))) for _ in "abcd"]
        for axis in Axis(words[:2], words[2:]), Axis.from_pairs([words[:2], words[2:]]):
            assert parse_axis_text(format_axis_text(axis)) == axis
