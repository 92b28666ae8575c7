"""Conversion of a request's arguments to those of the library's analyses."""

from typing import Any

from wordvane.corpus.corpus import Corpus
from wordvane.corpus.grouping import Bins, parse_bins
from wordvane.exceptions import SettingError
from wordvane.explorer.protocol import format_preview, parse_string
from wordvane.vectors.axis import Axis
from wordvane.vectors.axis_syntax import is_axis_text, parse_axis_text
from wordvane.vectors.word_patterns import Terms, parse_term_syntax


def parse_design(**arguments: object) -> dict[str, Any]:
    """Validate any of `by`, `group`, `bins`, `cluster` and `controls`, and drop the defaults."""
    design: dict[str, Any] = {}
    for name, value in arguments.items():
        if value is None:
            continue
        if name == "bins":
            design[name] = parse_bins_argument(value)
        elif name == "controls":
            if not isinstance(value, list | tuple):
                raise SettingError(
                    f"controls must be a list of fields, not {format_preview(value)}"
                )
            if value:
                design[name] = [parse_string("each item of controls", item) for item in value]
        elif name == "cluster" and value is False:
            design[name] = False
        else:
            design[name] = parse_string(name, value)
    return design


def parse_bins_argument(bins: object) -> Bins:
    """Convert a width, or the text that `--bins` takes, as the command does."""
    if bins is None:
        return None
    is_width = isinstance(bins, int | float) and not isinstance(bins, bool)
    return parse_bins(str(bins) if is_width else parse_string("bins", bins))


def parse_terms(corpus: Corpus, name: str, value: object) -> Terms:
    """Parse a word, a phrase, a pattern, a comma-separated list of those, or named lists."""
    text = parse_string(name, value)
    return text if text in corpus.vocabulary else parse_term_syntax(text)


def parse_measure(corpus: Corpus, name: str, value: object) -> Axis | Terms:
    """Parse an axis, such as "war, army -> peace" or "war:peace", or else terms."""
    text = parse_string(name, value)
    if is_axis_text(text, corpus.vocabulary):
        return parse_axis_text(text, corpus.vocabulary)
    return parse_terms(corpus, name, text)
