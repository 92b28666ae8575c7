"""Unicode and case normalization, shared by the tokenizer and by word lookup."""

import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from numbers import Integral
from typing import NamedTuple

# Ligatures, the long s and the width variants. Full NFKC would also turn x² into x2.
_COMPATIBILITY_CHARACTER = re.compile("[\ufb00-\ufb06\ufb13-\ufb17\uff10-\uff9f]")
# The presentation forms of Hebrew and Arabic letters.
_PRESENTATION_FORM = re.compile("[\ufb1d-\ufdfb\ufe70-\ufefc]")
# U+FB00 to U+FFBF in UTF-8, which covers both classes.
_COMPATIBILITY_BLOCK_BYTES = re.compile(rb"\xef[\xac-\xbe].(?:\xef[\xac-\xbe].)*")
_TATWEEL = "\u0640"

# Byte-level tokenizers, such as GPT-2's, map each byte to a printable character.
_BYTE_LEVEL_SPACE = "Ġ"
_UNPRINTABLE_BYTES = (*range(33), *range(127, 161), 173)
_BYTE_TO_PRINTABLE = {byte: 256 + index for index, byte in enumerate(_UNPRINTABLE_BYTES)}
_SUBWORD_PREFIX = "##"


def normalize_text(text: str, lowercase: bool) -> str:
    """Normalize `text` as the default tokenizer does. Word lookup applies the same function."""
    text = _rewrite_compatibility_blocks(text, _COMPATIBILITY_CHARACTER, _normalize_nfkc)
    text = text.replace("Ĳ", "IJ").replace("ĳ", "ij").replace("ſ", "s")
    if lowercase:
        # Python lowercases İ to an i with a combining dot.
        text = text.lower().replace("i\u0307", "i")
    return normalize_nfc(text)


def fold_presentation_forms(text: str) -> str:
    """Replace positional letter forms with plain letters, and remove the Arabic tatweel."""
    # The isolated form of a vowel mark decomposes to a space and the mark.
    text = _rewrite_compatibility_blocks(
        text, _PRESENTATION_FORM, lambda match: _normalize_nfkc(match).lstrip()
    )
    return text.replace(_TATWEEL, "")


def normalize_nfc(text: str) -> str:
    """Convert `text` to Unicode NFC, with ASCII apostrophes and without soft hyphens."""
    return unicodedata.normalize("NFC", text.replace("’", "'").replace("\xad", ""))


def coerce_word[T](key: T) -> T | str:
    """Convert an integer, such as a product id, to its digits. Return any other `key` as it is."""
    is_id = not isinstance(key, str | bool) and isinstance(key, Integral)
    return str(key) if is_id else key


class LookupNormalizer(NamedTuple):
    """The normalization that a model's tokenizer applied, which word lookup must reproduce.

    Attributes:
        lowercase: Whether words were lowercased.
        phrases: Whether the words of a phrase were joined with underscores.
        word_start: The prefix of whole-word tokens in a transformer's token table.
        strip_accents: Whether accents were removed.
    """

    lowercase: bool = False
    phrases: bool = False
    word_start: str = ""
    strip_accents: bool = False

    @classmethod
    def from_tokenizer_config(cls, config: object) -> LookupNormalizer:
        """Create the normalizer for `config`. If it is not a mapping, lookup is case-sensitive."""
        if not isinstance(config, Mapping):
            return cls()
        return cls(
            lowercase=config.get("lowercase") is True,
            phrases=bool(config.get("phrases")),
            word_start=str(config.get("word_start") or ""),
            strip_accents=config.get("strip_accents") is True,
        )

    def generate_forms(self, word: str) -> list[str]:
        """List the candidates in order: `word`, its Unicode variants, its tokenized forms."""
        if not self.word_start and _has_one_form(word):
            return [word]
        forms = [
            unicodedata.normalize("NFC", word),
            normalize_nfc(word),
            normalize_text(word, lowercase=False),
        ]
        if self.lowercase:
            forms += [
                word.lower(),
                normalize_nfc(word.lower()),
                normalize_text(word, lowercase=True),
            ]
        if not word.isascii():
            forms.append(normalize_text(fold_presentation_forms(word), self.lowercase))
        if self.phrases:
            forms += ["_".join(form.split()) for form in forms]
        forms += [form.replace("'", "’") for form in forms]
        forms += [unicodedata.normalize("NFD", form) for form in forms]
        if self.strip_accents:
            forms.append(_remove_combining_marks(forms[-1]))
        if self.word_start:
            forms = [*map(self._to_whole_word_token, forms), *forms]
        return list(dict.fromkeys([word, *forms]))

    def mark_subword_tokens(self, tokens: Sequence[str]) -> list[str]:
        """Prefix `##` to each subword token that could be mistaken for a word.

        A plain word then resolves to its whole-word token or to nothing, and every returned name
        resolves to its own row. Tokens in caseless scripts are not marked: those scripts mostly
        have no spaces, so a token without `word_start` may still be a word.
        """
        token_set = set(tokens)

        def needs_prefix(token: str) -> bool:
            if not self.word_start or token.startswith(self.word_start):
                return False
            if _SUBWORD_PREFIX + token in token_set:
                return False
            is_cased_word = len(token) > 1 and token.isalpha() and token.lower() != token.upper()
            return is_cased_word or (
                token.isalnum() and self._to_whole_word_token(token) in token_set
            )

        return [_SUBWORD_PREFIX + token if needs_prefix(token) else token for token in tokens]

    def _to_whole_word_token(self, word: str) -> str:
        if self.word_start == _BYTE_LEVEL_SPACE:
            byte_string = word.encode(errors="surrogatepass").decode("latin-1")
            word = byte_string.translate(_BYTE_TO_PRINTABLE)
        return self.word_start + word


def _normalize_nfkc(match: re.Match[str]) -> str:
    return unicodedata.normalize("NFKC", match[0])


def _rewrite_compatibility_blocks(
    text: str, pattern: re.Pattern[str], rewrite: Callable[[re.Match[str]], str]
) -> str:
    """Compute `pattern.sub(rewrite, text)`, for a class of characters from U+FB00 to U+FFBF."""
    # Searching for a literal byte is many times faster than searching for a character class.
    data = text.encode(errors="surrogatepass")
    if b"\xef" not in data:
        return text
    rewritten = _COMPATIBILITY_BLOCK_BYTES.sub(
        lambda match: pattern.sub(rewrite, match[0].decode()).encode(), data
    )
    return text if rewritten == data else rewritten.decode(errors="surrogatepass")


def _has_one_form(word: str) -> bool:
    """Return True only if no normalization changes `word`, as for most unknown tokens."""
    return (
        word.isalnum()
        and word == word.lower()
        and unicodedata.is_normalized("NFKC", word)
        and unicodedata.is_normalized("NFD", word)
        and _TATWEEL not in word
    )


def _remove_combining_marks(text: str) -> str:
    return "".join(character for character in text if unicodedata.category(character) != "Mn")
