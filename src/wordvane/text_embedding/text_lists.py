"""Convert the `texts` argument of the public functions to a list."""

import itertools
from collections.abc import Iterable, Mapping, Sequence, Sized
from typing import Any

from wordvane.corpus.missing_values import MISSING_MARKERS, is_null
from wordvane.corpus.sources.discovery import check_not_file_names
from wordvane.exceptions import SettingError
from wordvane.io.tables.readers import is_data_frame, open_table

Text = str | Sequence[str]
Texts = Iterable[str] | Iterable[Sequence[str]]


def to_text_list(texts: Any) -> list[Any]:
    """Convert an iterable or a one-column table to a list, without validating its items."""
    if type(texts) is list:
        return texts
    if is_data_frame(texts) and len(texts.columns) == 1:
        with open_table(texts) as table:
            return [
                text for batch in table.iter_batches() for text in batch.columns[-1].to_pylist()
            ]
    if len(getattr(texts, "shape", ())) == 2:
        if texts.shape[1] != 1:
            raise SettingError(f"texts must have one column, not {texts.shape[1]}")
        texts = texts[:, 0]
    if isinstance(texts, str | Mapping) or not isinstance(texts, Iterable):
        hint = ": pass its values or its keys" if isinstance(texts, Mapping) else ""
        raise SettingError(f"texts must be a list of texts, not {texts!r:.60}{hint}")
    return list(texts)


def to_uniform_texts(texts: str | Texts) -> list[Any]:
    """Return a list of only strings or only token lists, in which a missing text is empty.

    Raises:
        SettingError: If `texts` mixes strings with token lists, or has an item of another type.
    """
    if isinstance(texts, str):
        return ["" if texts in MISSING_MARKERS else texts]
    text_list = to_text_list(texts)
    check_not_file_names(text_list)
    item_types = set(map(type, text_list))
    if item_types == {list} or (item_types == {str} and MISSING_MARKERS.isdisjoint(text_list)):
        return text_list
    present_texts = list(itertools.filterfalse(is_null, text_list))
    if all(isinstance(text, str) for text in present_texts):
        return ["" if is_null(text) or text in MISSING_MARKERS else str(text) for text in text_list]
    for text in present_texts:
        if isinstance(text, str | bytes | Mapping) or not isinstance(text, Sized):
            raise SettingError(
                f"texts must be all strings or all lists of strings, but one is {text!r:.60}"
            )
    return [[] if is_null(text) else list(text) for text in text_list]
