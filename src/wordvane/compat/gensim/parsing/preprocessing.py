"""English stop words. `STOPWORDS` is built on first use, and requires the extra "sklearn"."""

import functools
from collections.abc import Collection, Iterable

from wordvane.compat.gensim._errors import make_module_getattr
from wordvane.compat.gensim.utils import to_unicode
from wordvane.utils.validation import import_extra

# Stone, Dennis and Kwantes (2010) add these to the Glasgow list, which scikit-learn has.
_ADDITIONAL_STOP_WORDS = (
    "computer did didn does doesn doing don just kg km make quite really regarding say unless used "
    "using various"
)


def remove_stopword_tokens(
    tokens: Iterable[str], stopwords: Collection[str] | None = None
) -> list[str]:
    """Return the `tokens` that are not in `stopwords`, which is `STOPWORDS` by default."""
    excluded = _load_stop_words() if stopwords is None else stopwords
    return [token for token in tokens if token not in excluded]


def remove_stopwords(s: str | bytes, stopwords: Collection[str] | None = None) -> str:
    """Apply `remove_stopword_tokens` to the whitespace-separated tokens of `s`."""
    return " ".join(remove_stopword_tokens(to_unicode(s).split(), stopwords))


def __getattr__(name: str) -> frozenset[str]:
    return _load_stop_words() if name == "STOPWORDS" else make_module_getattr(__name__)(name)


@functools.cache
def _load_stop_words() -> frozenset[str]:
    glasgow_words = import_extra("sklearn.feature_extraction.text", "sklearn").ENGLISH_STOP_WORDS
    return frozenset([*glasgow_words, *_ADDITIONAL_STOP_WORDS.split()])
