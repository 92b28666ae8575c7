"""The token embeddings of a transformer or of model2vec: safetensors and a tokenizer file."""

import json
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer
from tokenizers.models import BPE

from wordvane.formats.native import open_safetensors
from wordvane.formats.source import ModelFile
from wordvane.formats.vectors_builder import build_vectors
from wordvane.io.streams import wrap_read_errors
from wordvane.vectors.config import PoolingConfig, TokenizerConfig
from wordvane.vectors.normalization import LookupNormalizer
from wordvane.vectors.vectors import Vectors

_STATIC_EMBEDDING_PATTERN = r"embeddings|embedding\.weight"  # model2vec and similar models
# In order of preference, because a model may have several. Position embeddings must not match.
_EMBEDDING_PATTERNS = (
    _STATIC_EMBEDDING_PATTERN,
    r"(.*\.)?(word_embeddings|wte|shared|tok_embeddings|embed_in|token_embedding)\.weight",
    r"(.*\.)?embed_tokens\.weight",
)
_WORD_START_MARKERS = ("Ġ", "▁")
# A tokenizer that marks word starts does so in far more than this fraction of its tokens.
_MIN_MARKED_FRACTION = 0.05


def read_token_embeddings(source: ModelFile) -> Vectors:
    """Read a model's input embeddings.

    Tokens keep their stored form, such as "Ġking". A word piece that would shadow a whole word
    gets the prefix "##".
    """
    with wrap_read_errors(source.name):
        is_sharded = source.location.file_name.endswith(".index.json")
        tensors = open_safetensors(_open_embedding_shard(source) if is_sharded else source)
        embedding_name = _find_embedding_name(source, tensors.entries)
        embeddings = tensors.read_array(embedding_name, None, 2)
        # model2vec can share rows between tokens and give each token a weight.
        if "mapping" in tensors:
            row_by_id = tensors.read_array("mapping", None, 1)
        else:
            row_by_id = np.arange(len(embeddings))
        weights = tensors.read_array("weights", None, 1) if "weights" in tensors else None
        vocabulary_file = source.open_vocabulary_file("tokenizer.json", "vocab.json", "vocab.txt")
        token_by_id, definition = _read_tokens(vocabulary_file)
        if not token_by_id or min(token_by_id) < 0 or max(token_by_id) >= len(row_by_id):
            raise source.make_error(
                f"its {len(row_by_id):,} embeddings do not match the ids of the "
                f"{len(token_by_id):,} tokens in {vocabulary_file.name}"
            )
        token_ids = np.array(sorted(token_by_id))

        def read_rows(indices: NDArray[np.int64]) -> NDArray[np.number]:
            rows: NDArray[np.number] = embeddings[row_by_id[token_ids[indices]]]
            if rows.dtype == np.uint16:  # bfloat16 is the upper half of a float32
                rows = (rows.astype(np.uint32) << 16).view(np.float32)
            return rows if weights is None else rows * weights[token_ids[indices], np.newaxis]

        tokens = [token_by_id[token_id] for token_id in token_ids.tolist()]
        tokenizer_config = _infer_tokenizer_config(tokens, definition)
        metadata: dict[str, object] = {"tokenizer": tokenizer_config}
        if re.fullmatch(_STATIC_EMBEDDING_PATTERN, embedding_name):
            config_file = source.open_sibling("config.json")
            normalizes = bool(config_file and json.load(config_file.stream).get("normalize"))
            metadata["pooling"] = PoolingConfig(unit_length=normalizes).to_dict()
        normalizer = LookupNormalizer.from_tokenizer_config(tokenizer_config)
        words = normalizer.mark_subword_tokens(tokens)
        return build_vectors(source, words, read_rows, metadata=metadata)


def _open_embedding_shard(index_file: ModelFile) -> ModelFile:
    shard_by_array = json.load(index_file.stream)["weight_map"]
    shard_name = os.path.basename(shard_by_array[_find_embedding_name(index_file, shard_by_array)])
    if (shard := index_file.open_sibling(shard_name)) is None:
        raise index_file.make_error(
            f"the token embeddings are in {shard_name}, which is missing from its directory"
        )
    return shard


def _find_embedding_name(source: ModelFile, array_names: Iterable[str]) -> str:
    names = sorted(array_names)
    for pattern in _EMBEDDING_PATTERNS:
        for name in names:
            if re.fullmatch(pattern, name):
                return name
    if len(names) == 1:
        return names[0]
    raise source.make_error(f"none of its arrays is a token embedding: {', '.join(names[:5])}, ...")


def _infer_tokenizer_config(tokens: list[str], definition: str | None) -> TokenizerConfig:
    """Infer how to look up a word's token and tokenize text as the model does."""
    word_start = _detect_word_start_marker(tokens)
    unmarked_tokens = (token.removeprefix(word_start) for token in tokens)
    is_cased = any(
        token.isalpha() and token.isascii() and token.istitle() for token in unmarked_tokens
    )
    config: TokenizerConfig = {"word_start": word_start, "lowercase": not is_cased}
    if definition is None:
        return config
    with suppress(ValueError):  # the embeddings are usable even if the tokenizer is not
        # A tokenizer with only these characters reveals how the normalizer transforms "É".
        probe = Tokenizer(BPE({letter: index for index, letter in enumerate("ÉéEe\u0301")}, []))
        probe.normalizer = Tokenizer.from_str(definition).normalizer
        normalized = "".join(probe.compile().tokenize("É"))
        config |= {
            "rule": "pieces",
            "definition": definition,
            "lowercase": normalized.islower(),
            "strip_accents": normalized.isascii(),
        }
    return config


def _detect_word_start_marker(tokens: list[str]) -> str:
    for marker in _WORD_START_MARKERS:
        if sum(token.startswith(marker) for token in tokens) > _MIN_MARKED_FRACTION * len(tokens):
            return marker
    return ""


def _read_tokens(file: ModelFile) -> tuple[dict[int, str], str | None]:
    """Return the tokens by id, and the file's text if it is a complete tokenizer definition."""
    if not file.location.file_name.endswith(".json"):
        return dict(enumerate(file.lines)), None
    with wrap_read_errors(file.name):
        text = file.stream.read().decode("utf-8-sig")
        content = json.loads(text)
        if not isinstance(content.get("model"), dict):  # vocab.json
            return {token_id: token for token, token_id in content.items()}, None
        return parse_tokens(content), text


def parse_tokens(content: dict[str, Any]) -> dict[int, str]:
    """Return the tokens by id of a parsed tokenizer.json."""
    vocabulary = content["model"]["vocab"]
    if isinstance(vocabulary, list):  # Unigram lists (token, score) pairs
        token_by_id = {token_id: token for token_id, (token, _) in enumerate(vocabulary)}
    else:
        token_by_id = {token_id: token for token, token_id in vocabulary.items()}
    for added_token in content.get("added_tokens") or []:
        token_by_id[added_token["id"]] = added_token["content"]
    return token_by_id
