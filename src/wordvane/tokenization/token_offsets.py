"""Alignment of tokens with their character offsets in the original text."""

import functools
import itertools
import re
import unicodedata
from collections.abc import Iterable, Iterator

from wordvane.tokenization.markup import ENTITY_PATTERN, decode_entities
from wordvane.tokenization.token_batch import PHRASE_JOINER
from wordvane.vectors.normalization import fold_presentation_forms, normalize_text

# Printable ASCII is matched in runs, except "&", which may start an entity.
_CHARACTERS = re.compile(r"(?P<run>[ -%'-~]+)|\S")
_CHARACTERS_OR_ENTITY = re.compile(rf"{ENTITY_PATTERN.pattern}|{_CHARACTERS.pattern}")


def iter_token_spans(
    text: str, tokens: Iterable[str], *, has_entities: bool, max_gap: int
) -> Iterator[tuple[str, int, int]]:
    """Yield (token, start, stop) for each token, by matching base letters, which no rule changes.

    Args:
        text: The original text.
        tokens: Its tokens, in order.
        has_entities: Whether the tokenizer decoded HTML entities.
        max_gap: The most letters to skip before a token. A token that is not found within this
            distance, such as a lemma, gets an empty span.
    """
    base_text, starts, stops = _extract_base_letters(text, has_entities=has_entities)
    position = 0
    for token in tokens:
        first_index = None
        for base_word, has_final_period in _split_base_words(token):
            index = base_text.find(base_word, position, position + max_gap + len(base_word))
            if base_word and index >= 0:
                if first_index is None:
                    first_index = index
                position = index + len(base_word)
                position += has_final_period and base_text.startswith(".", position)
        stop = stops[position - 1] if position else 0
        yield token, stop if first_index is None else starts[first_index], stop


@functools.lru_cache(maxsize=1 << 14)
def _split_base_words(token: str) -> tuple[tuple[str, bool], ...]:
    """Return the base letters of each word of `token`, and whether a final period was removed."""
    base_words = []
    # The words of a phrase may have punctuation between them.
    for word in token.split(PHRASE_JOINER) if token.strip(PHRASE_JOINER) else [token]:
        base_word = "".join(map(_to_base_letters, word))
        # The tokenizer supplies the final period of an acronym if the text lacks it.
        has_final_period = len(base_word) > 1 and base_word.endswith(".")
        base_words.append((base_word[:-1] if has_final_period else base_word, has_final_period))
    return tuple(base_words)


def _extract_base_letters(text: str, *, has_entities: bool) -> tuple[str, list[int], list[int]]:
    """Return the base letters of `text`, with the start and the stop of each in `text`."""
    letters, starts, stops = list[str](), list[int](), list[int]()
    for match in (_CHARACTERS_OR_ENTITY if has_entities else _CHARACTERS).finditer(text):
        start, stop = match.span()
        if run := match["run"]:
            letters.append(run.replace(" ", "").lower())
            is_letter = run.encode().replace(b" ", b"\0")
            starts += itertools.compress(range(start, stop), is_letter)
            stops += itertools.compress(range(start + 1, stop + 1), is_letter)
            continue
        letters.append(_to_base_letters(match[0]))
        starts += [start] * len(letters[-1])
        stops += [stop] * len(letters[-1])
        if stops and unicodedata.category(match[0][0])[0] == "M":
            stops[-1] = stop
    return "".join(letters), starts, stops


@functools.lru_cache(maxsize=1 << 14)
def _to_base_letters(text: str) -> str:
    """Remove case, combining marks and spaces from one character or entity."""
    casefolded = normalize_text(fold_presentation_forms(decode_entities(text)), True).casefold()
    return "".join(
        character
        for character in unicodedata.normalize("NFD", casefolded)
        if unicodedata.category(character)[0] not in "MZ"
    )
