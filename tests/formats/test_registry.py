"""The format registry."""

from typing import get_args

from wordvane.formats.registry import FORMATS, WRITABLE_FORMATS, WritableFormatName
from wordvane.options.loading import FormatName


def test_format_literals_match_registry():
    assert get_args(FormatName) == tuple(FORMATS)
    assert get_args(WritableFormatName) == WRITABLE_FORMATS
