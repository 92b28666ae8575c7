"""The tokenizer, through which all text becomes token ids."""

import copy
import functools
import itertools
import re
import threading
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, get_args

import pyarrow as pa
import pyarrow.compute as pc

from wordvane.exceptions import Option, SettingError
from wordvane.options.corpus import TokenRule as TokenRule
from wordvane.options.corpus import TokenRuleName
from wordvane.tokenization import markup
from wordvane.tokenization.arrow_arrays import (
    from_numpy,
    join_lines,
    replace_matching,
    to_arrow,
)
from wordvane.tokenization.icu_segmentation import find_unspaced_script_candidates, segment_words
from wordvane.tokenization.protected_tokens import restore_protected_tokens
from wordvane.tokenization.token_batch import PhraseTable, TokenBatch
from wordvane.tokenization.token_offsets import iter_token_spans
from wordvane.tokenization.word_pieces import WordPieceTokenizer
from wordvane.tokenization.word_rules import (
    mask_separators,
    mask_separators_outside_acronyms,
    restore_symbols,
    split_elisions,
)
from wordvane.utils.validation import check_choice
from wordvane.vectors.config import TokenizerConfig
from wordvane.vectors.normalization import fold_presentation_forms, normalize_nfc, normalize_text
from wordvane.vectors.vocabulary import Vocabulary

# New text must be tokenized as the training text was, so a change to a rule needs a new version.
# Version 1 of "words" knew only letters, digits and joiners, and its records have no version key.
# Version 2 added the cleaning of markup, and the segmentation of Chinese, Japanese, Thai and Lao.
# Version 3 added acronyms, the folding of Arabic, and the segmentation of Khmer and Burmese.
_RULE_VERSION = 3
# The most letters that a custom tokenizer may drop before a token that `located` can still find.
_MAX_CUSTOM_TOKEN_GAP = 60
_MIN_SEPARATE_ASCII_CHUNKS = 1000
# Custom tokenizers, such as MeCab's or spaCy's, are often not thread-safe.
_custom_tokenizer_lock = threading.RLock()

# Markup, an escaped tag and a hyphen at the end of a line can affect neighboring chunks.
_MAY_SPAN_CHUNKS = re.compile(r"[<&]|-\s*[\r\n]")


class Tokenizer:
    """A tokenizer that splits text into words and joins learned phrases.

    Args:
        rule: "words" (lowercased words of any script, without punctuation, tags and links),
            "social" (the same, with hashtags, mentions and emoji), "whitespace" (the text between
            spaces, unchanged) or a function from a string to its tokens.
        lowercase: Whether to lowercase text. By default only "words" and "social" do.
        phrases: For each pass of phrase joining, the word pairs to join. A pair may have
            connector words between its two words.

    Attributes:
        rule: The rule's name, or the function.
        lowercase: Whether text is lowercased.
        phrases: For each pass of phrase joining, a tuple of such tuples of words.

    Raises:
        SettingError: If `rule` is neither the name of a rule nor callable.
    """

    def __init__(
        self,
        rule: TokenRule = "words",
        *,
        lowercase: bool | None = None,
        phrases: Iterable[Iterable[Sequence[str]]] = (),
    ) -> None:
        if not callable(rule):
            check_choice("tokenizer", rule, get_args(TokenRuleName))
        self.rule = rule
        self._cleans_text = rule in ("words", "social")
        self._version = _RULE_VERSION
        self.lowercase = self._cleans_text if lowercase is None else bool(lowercase)
        self.phrases = tuple(map(_to_phrase_tuples, phrases))
        self._protected_tokens: Vocabulary | None = None

    @classmethod
    def from_record(cls, record: Mapping[str, Any], function: TokenRule | None = None) -> Tokenizer:
        """Recreate a tokenizer from its configuration.

        Args:
            record: A tokenizer's `record`, such as a model's `metadata["tokenizer"]`.
            function: A rule that overrides the recorded one. It is required if the original rule
                was a function, since functions are not saved.

        Returns:
            A tokenizer that splits text as the original did.

        Raises:
            SettingError: If `function` is required but missing, or `record` is invalid or comes
                from a newer release.
        """
        rule: Any = function or record.get("rule", "words")
        if rule == "function":
            raise SettingError(
                "the text was tokenized by a custom function: pass it again as ",
                Option("tokenizer"),
            )
        if rule == "pieces":
            return cls(WordPieceTokenizer(record))
        version = record.get("version", 1)
        if version not in range(1, _RULE_VERSION + 1):
            raise SettingError(f"tokenizer version {version!r} requires a newer wordvane")
        try:
            tokenizer = cls(
                rule, lowercase=record.get("lowercase"), phrases=record.get("phrases", ())
            )
        except (TypeError, ValueError) as error:
            raise SettingError(f"the tokenizer record is invalid: {error}") from error
        if rule == record.get("rule"):
            tokenizer._version = version
            if rule == "words" and version == 1:
                tokenizer._cleans_text = False
        return tokenizer

    @property
    def record(self) -> TokenizerConfig:
        """The JSON-serializable configuration, which `from_record` accepts."""
        if isinstance(self.rule, WordPieceTokenizer):
            return self.rule.config.copy()
        config: TokenizerConfig = {
            "rule": self.rule if isinstance(self.rule, str) else "function",
            "lowercase": self.lowercase,
            "phrases": [[list(pair) for pair in pairs] for pairs in self.phrases],
        }
        if self._cleans_text:
            config["version"] = self._version
        return config

    def __repr__(self) -> str:
        rule, phrase_count = self.record["rule"], sum(map(len, self.phrases))
        return f"<Tokenizer {rule}: lowercase={self.lowercase}, {phrase_count:,} phrases>"

    def __call__(self, text: str) -> list[str]:
        """Tokenize one text.

        Args:
            text: The text.

        Returns:
            Its tokens.
        """
        return self.split([text])[0]

    def split(self, texts: Sequence[str]) -> list[list[str]]:
        """Tokenize several texts.

        Args:
            texts: The texts.

        Returns:
            The tokens of each text.
        """
        batch = self.encode(texts)
        tokens = batch.words.take(from_numpy(batch.ids)).to_pylist()
        return [tokens[start:stop] for start, stop in itertools.pairwise(batch.offsets.tolist())]

    def located(self, texts: Sequence[str]) -> list[list[tuple[str, int, int]]]:
        """Tokenize several texts, and find the character offsets of their tokens.

        Args:
            texts: The texts.

        Returns:
            For each text, a (token, start, stop) tuple per token, such that `text[start:stop]` is
            the token as it was written.
        """
        return list(map(self.locate_tokens, texts, self.split(texts), strict=True))

    def locate_tokens(self, text: str, tokens: Iterable[str]) -> list[tuple[str, int, int]]:
        """Compute `located` for one text whose tokens are already known (internal)."""
        max_gap = _MAX_CUSTOM_TOKEN_GAP if callable(self.rule) else len(text)
        if self._cleans_text:
            text = markup.mask_markup(text)
        spans = iter_token_spans(text, tokens, has_entities=self._cleans_text, max_gap=max_gap)
        return list(spans)

    def with_phrases(self, pairs: Iterable[Sequence[str]]) -> Tokenizer:
        """Return a copy with one more pass of phrase joining (internal)."""
        tokenizer = copy.copy(self)
        tokenizer.phrases = (*self.phrases, _to_phrase_tuples(pairs))
        vars(tokenizer).pop("_phrase_passes", None)  # invalidate the cached property
        return tokenizer

    def keeping(self, vocabulary: Vocabulary) -> Tokenizer:
        """Return a copy that does not split the tokens of a vocabulary, such as `e-mail`.

        Args:
            vocabulary: The tokens to leave intact.

        Returns:
            A new tokenizer with the same rule and phrases.
        """
        tokenizer = copy.copy(self)
        tokenizer._protected_tokens = vocabulary
        return tokenizer

    def encode(self, texts: Iterable[str] | Iterable[Sequence[str]] | pa.Array) -> TokenBatch:
        """Tokenize many texts into integer ids.

        Args:
            texts: Strings, or lists of tokens, which are not split further.

        Returns:
            A named tuple of `words` (an Arrow string array), `ids` (int32, shape (token_count,))
            and `offsets` (int64, shape (text_count + 1,)). Text i is
            `words[ids[offsets[i]:offsets[i + 1]]]`.

        Raises:
            SettingError: If a text is neither a string nor a list of strings, or a custom rule
                does not return a list of strings.
        """
        if not isinstance(texts, pa.Array):
            texts = to_arrow(texts)
        if pa.types.is_large_list(texts.type):
            batch = TokenBatch.from_token_lists(texts)
        elif isinstance(self.rule, WordPieceTokenizer):
            batch = self.rule.encode(texts)
        elif callable(self.rule):
            with _custom_tokenizer_lock:
                token_lists = to_arrow(map(self._call_custom_rule, texts.to_pylist()))
                batch = TokenBatch.from_token_lists(token_lists)
        else:
            batch = self._apply_rule(self._preprocess_texts(texts) if self._cleans_text else texts)
        for phrases in self._phrase_passes:
            batch = batch.join_phrases(phrases)
        return batch

    def has_independent_chunks(self, text: str) -> bool:
        """Return whether each chunk between spaces is surely tokenized on its own (internal)."""
        if callable(self.rule) or self.phrases:
            return False
        return text.isascii() and not _MAY_SPAN_CHUNKS.search(text)

    def spelling(self, text: str) -> str:
        """Normalize case and Unicode form as this tokenizer does, without splitting.

        Args:
            text: A word or any other text.

        Returns:
            The normalized text.
        """
        if self._has_version_3_rules:
            text = fold_presentation_forms(text)
        if self._cleans_text:
            return normalize_text(text, self.lowercase)
        text = text.lower() if self.lowercase else text
        return normalize_nfc(text) if self.rule == "words" else text

    @property
    def _has_version_3_rules(self) -> bool:
        return self._cleans_text and self._version >= 3

    @functools.cached_property
    def _phrase_passes(self) -> list[PhraseTable]:
        return [PhraseTable.from_tuples(pairs) for pairs in self.phrases if pairs]

    def _call_custom_rule(self, text: str) -> list[str]:
        assert callable(self.rule)
        tokens = self.rule(self.spelling(text).rstrip("\r\n")) if text.strip() else []
        if isinstance(tokens, str) or not isinstance(tokens, Iterable):
            raise SettingError(f"tokenizer must return a list of strings, got {tokens!r:.60}")
        return list(tokens)

    def _preprocess_texts(self, texts: pa.Array) -> pa.Array:
        """Apply the steps that match across whitespace, and so must precede splitting."""
        texts = replace_matching(texts, markup.find_markup_candidates, markup.strip_markup)
        segment = functools.partial(
            segment_words,
            include_khmer_and_burmese=self._has_version_3_rules,
            protected_tokens=self._protected_tokens or (),
            protected_prefixes=("#", "@") if self.rule == "social" else (),
        )
        return replace_matching(texts, find_unspaced_script_candidates, segment)

    def _apply_rule(self, texts: pa.Array) -> TokenBatch:
        # The slow Unicode rule runs once per distinct whitespace-separated chunk, on one string
        # with a chunk per line. The rest is a table lookup.
        chunk_batch = TokenBatch.from_whitespace_split(texts)
        chunks = chunk_batch.words
        if self._cleans_text:
            chunks = replace_matching(chunks, markup.find_link_candidates, markup.strip_links)
        word_lines = self._separate_chunks(chunks)
        expansions = TokenBatch.from_token_lists(pc.ascii_split_whitespace(word_lines))
        return chunk_batch.expand_words(expansions.drop_empty_tokens())

    def _separate_chunks(self, chunks: pa.Array) -> pa.Array:
        """Apply `_separate_words` to each of `chunks`."""

        def separate_subset(subset: pa.Array) -> pa.Array:
            word_lines = self._separate_words(join_lines(subset)[0].as_py())
            return pc.split_pattern(to_arrow([word_lines]), "\n").flatten()

        # One non-ASCII character disables Python's fast paths for a whole string.
        is_ascii = pc.string_is_ascii(chunks)
        if is_ascii.true_count < _MIN_SEPARATE_ASCII_CHUNKS or not is_ascii.false_count:
            return separate_subset(chunks)
        word_lines = chunks
        for mask in is_ascii, pc.invert(is_ascii):
            word_lines = pc.replace_with_mask(
                word_lines, mask, separate_subset(chunks.filter(mask))
            )
        return word_lines

    def _separate_words(self, chunk_lines: str) -> str:
        """Replace each line of `chunk_lines` with its normalized words, separated by spaces."""
        if self.rule == "whitespace":
            return mask_separators(self.spelling(chunk_lines), whitespace_only=True)
        if self._cleans_text:
            chunk_lines = markup.decode_entities(chunk_lines)
        protected = self._protected_tokens
        normalized = self.spelling(chunk_lines)
        if self._has_version_3_rules:
            normalized, word_lines = mask_separators_outside_acronyms(normalized)
        else:
            word_lines = mask_separators(normalized, whitespace_only=False)
        if self.rule == "social":
            word_lines = restore_symbols(word_lines, normalized, include_prefixes=True)
        elif protected and not normalized.isascii():
            word_lines = restore_symbols(word_lines, normalized, allowed_symbols=protected)
        if self._cleans_text:
            word_lines = split_elisions(word_lines)
        if not protected or word_lines == chunk_lines:
            return word_lines
        return restore_protected_tokens(word_lines, chunk_lines, protected)


def _to_phrase_tuples(phrases: Iterable[Sequence[str]]) -> tuple[tuple[str, ...], ...]:
    return tuple((first, *connectors, last) for first, *connectors, last in phrases)
