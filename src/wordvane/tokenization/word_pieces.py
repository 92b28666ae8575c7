"""Subword tokenization with the `tokenizer.json` of a transformer or of model2vec."""

import itertools
import json
import string
from collections.abc import Mapping, Sequence
from typing import Any, cast

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from wordvane.exceptions import SettingError
from wordvane.tokenization.arrow_arrays import from_numpy, to_arrow
from wordvane.tokenization.token_batch import TokenBatch
from wordvane.utils.formatting import format_preview
from wordvane.utils.progress import warn
from wordvane.vectors.config import TokenizerConfig
from wordvane.vectors.normalization import LookupNormalizer
from wordvane.vectors.vocabulary import Vocabulary

# A batch starts the library's thread pool, which costs more than encoding a few texts.
_MIN_BATCH_SIZE = 8


class WordPieceTokenizer:
    """A tokenizer whose tokens are the row names of a token table. It drops the unknown token.

    Args:
        config: The tokenizer configuration, with the `definition` from tokenizer.json.
        vocabulary: The table's rows. A token that was removed from them, as by `shrink`, is split
            into shorter pieces that remain, so that its word still contributes to the text.

    Attributes:
        isolated_characters: The ASCII characters that always split a word. It is None unless the
            chunks between those and whitespace are known to be tokenized independently.
    """

    def __init__(self, config: Mapping[str, Any], vocabulary: Vocabulary | None = None) -> None:
        import tokenizers

        self.config = cast("TokenizerConfig", dict(config))
        try:
            definition = tokenizers.Tokenizer.from_str(config["definition"])
            definition.padding = definition.truncation = None
            self._tokenizer = definition.compile()
        except ValueError as error:
            raise SettingError(f"the model's tokenizer.json cannot be used: {error}") from error
        token_to_id = self._tokenizer.get_vocab()
        tokens = sorted(token_to_id, key=token_to_id.__getitem__)
        normalizer = LookupNormalizer.from_tokenizer_config(config)
        row_names = normalizer.mark_subword_tokens(tokens)
        self._row_names = to_arrow(row_names)
        content = json.loads(config["definition"])
        model = content["model"]
        self.isolated_characters = _find_isolated_characters(content)
        unknown_id = model.get("unk_id", token_to_id.get(model.get("unk_token")))
        self._continuation_prefix = model.get("continuing_subword_prefix") or ""
        # The row of each id: in `vocabulary` if given, and otherwise in `_row_names`.
        rows = np.arange(len(tokens))
        if vocabulary is not None:
            rows = vocabulary.find_all(row_names, exact=True)
        ids = np.array([token_to_id[token] for token in tokens])
        self._row_by_id = np.full(ids[-1] + 1, -1)
        self._row_by_id[ids] = rows
        self._removed_tokens = {
            token_to_id.pop(token): token for token in itertools.compress(tokens, rows < 0)
        }
        self._retained_ids: dict[str, int] = token_to_id
        if unknown_id is not None:
            self._row_by_id[unknown_id] = -1
            self._removed_tokens.pop(unknown_id, None)

    def __call__(self, text: str) -> list[str]:
        """Tokenize one text."""
        batch = self.encode(to_arrow([text]))
        return list(batch.words.take(from_numpy(batch.ids)).to_pylist())

    def encode(self, texts: pa.Array) -> TokenBatch:
        """Tokenize an Arrow array of strings."""
        rows, offsets = self.find_rows(texts.to_pylist())
        distinct_rows, ids = np.unique(rows[rows >= 0], return_inverse=True)
        return TokenBatch(
            words=self._row_names.take(from_numpy(distinct_rows)),
            ids=ids.astype(np.int32),
            offsets=offsets - np.flatnonzero(rows < 0).searchsorted(offsets),
        )

    def find_rows(self, texts: Sequence[str]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Return each token's row, or -1 for the unknown token, and the offsets of the texts."""
        try:
            if len(texts) < _MIN_BATCH_SIZE:
                encode = self._tokenizer.encode
                id_lists = [encode(text, add_special_tokens=False).ids for text in texts]
            else:
                encodings = self._tokenizer.encode_batch(list(texts), add_special_tokens=False)
                id_lists = [encoding.ids for encoding in encodings]
        except (TypeError, UnicodeError) as error:
            raise SettingError(f"a text is not a Unicode string: {error}") from error
        if self._removed_tokens:
            id_lists = self._replace_removed_tokens(id_lists)
        offsets = [0, *itertools.accumulate(map(len, id_lists))]
        ids = np.fromiter(itertools.chain.from_iterable(id_lists), np.int64, offsets[-1])
        return self._row_by_id[ids], np.array(offsets, np.int64)

    def _replace_removed_tokens(self, id_lists: list[list[int]]) -> list[list[int]]:
        removed_ids = self._removed_tokens.keys() & set(itertools.chain(*id_lists))
        pieces = {
            token_id: self._split_token(self._removed_tokens[token_id]) for token_id in removed_ids
        }
        if skipped := [self._removed_tokens[key] for key in sorted(pieces) if not pieces[key]]:
            warn(
                f"skipped {len(skipped):,} tokens that were removed from the model and cannot be "
                f"built from its remaining pieces: {format_preview(skipped)}"
            )
        return [
            [piece_id for token_id in ids for piece_id in pieces.get(token_id, [token_id])]
            for ids in id_lists
        ]

    def _split_token(self, token: str) -> list[int]:
        """Return the longest retained pieces that spell `token`, or an empty list if none do."""
        prefix = self._continuation_prefix if token.startswith(self._continuation_prefix) else ""
        remainder, piece_ids = token.removeprefix(prefix), []
        while remainder:
            for length in range(len(remainder), 0, -1):
                if (piece_id := self._retained_ids.get(prefix + remainder[:length])) is not None:
                    break
            else:
                return []
            piece_ids.append(piece_id)
            prefix, remainder = self._continuation_prefix, remainder[length:]
        return piece_ids


def _find_isolated_characters(content: Mapping[str, Any]) -> str | None:
    normalizer_type = (content.get("normalizer") or {}).get("type")
    pre_tokenizer_type = (content.get("pre_tokenizer") or {}).get("type")
    added_text = "".join(token["content"] for token in content.get("added_tokens") or ())
    is_bert = pre_tokenizer_type == "BertPreTokenizer" and normalizer_type == "BertNormalizer"
    if not is_bert or any(map(str.isspace, added_text)):
        return None
    return "".join(character for character in string.punctuation if character not in added_text)
