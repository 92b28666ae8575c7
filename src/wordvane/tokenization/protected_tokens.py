"""Preservation of vocabulary tokens that the word rule would split, such as e-mail."""

import itertools
from collections.abc import Iterator

from wordvane.vectors.normalization import normalize_nfc
from wordvane.vectors.vocabulary import Vocabulary

# Models of web text also contain "end." and "(the", but as rare noise that must not be matched.
_PUNCTUATION = " .,;:!?\"'()[]{}<>*«»“”„‘’…—–¿¡"


def restore_protected_tokens(word_lines: str, chunk_lines: str, vocabulary: Vocabulary) -> str:
    """Undo the splitting of each chunk that is a token of `vocabulary`.

    Args:
        word_lines: For each line of `chunk_lines`, its words separated by spaces.
        chunk_lines: One whitespace-separated chunk of the original text per line.
        vocabulary: The tokens to preserve.
    """
    candidates = [
        (line_index, form)
        for line_index, chunk in enumerate(chunk_lines.split("\n"))
        if len(stripped := chunk.strip(_PUNCTUATION)) > 1 and not stripped.isalnum()
        for form in _iter_candidate_forms(chunk, stripped)
    ]
    rows = vocabulary.find_all((form for _, form in candidates), exact=True)
    lines = word_lines.split("\n")
    # In reverse, so that the preferred form of each line is assigned last.
    for line_index, form in reversed(list(itertools.compress(candidates, rows >= 0))):
        lines[line_index] = form
    return "\n".join(lines)


def _iter_candidate_forms(chunk: str, stripped: str) -> Iterator[str]:
    """Yield the forms of `chunk` to look up, in order of preference."""
    if len(set(stripped)) == 1 or " " in stripped:  # a line of dashes, or two words
        return
    is_abbreviation = "." in stripped and f"{stripped}." in chunk
    for form in [f"{stripped}.", stripped] if is_abbreviation else [stripped]:
        yield from dict.fromkeys([form, normalize_nfc(form), normalize_nfc(form.lower())])
