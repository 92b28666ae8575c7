"""Export to a directory that model2vec and sentence-transformers load.

Those libraries embed a text as the plain mean of its tokens' rows. The weighting and whitening of
`text_vectors` are linear, so they are applied to each row in advance.
"""

import json
import os
import re
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import save as serialize_tensors

from wordvane.exceptions import FileError, SettingError
from wordvane.formats.transformers import parse_tokens
from wordvane.formats.vectors_builder import make_row_chunks
from wordvane.io.atomic import atomic_write, check_writable
from wordvane.numerics.dense import normalize_rows
from wordvane.tokenization.token_batch import PHRASE_JOINER
from wordvane.utils.parallel import single_threaded_blas
from wordvane.utils.progress import warn
from wordvane.utils.types import PathLike
from wordvane.vectors.vectors import Vectors
from wordvane.vectors.word_weighting import fit_whitening

_MODEL_TYPE = "model2vec"
_UNKNOWN_TOKEN = "[UNK]"
_MIN_CASED_FRACTION = 0.1
_WORD_PATTERN = r"[\p{L}\p{N}][\p{L}\p{N}\p{M}_]*"
# Thai, Lao, Myanmar, Khmer, kana and Han, which are written without spaces.
_UNSPACED_CHARACTER = re.compile(
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u9fff\uf900-\ufaff]"
)
_INNER_PUNCTUATION = re.compile(r"\w[-'’.&/]\w")
_SURROGATE = re.compile("[\ud800-\udfff]")


def write_model2vec(vectors: Vectors, path: PathLike) -> None:
    """Write the files of a static embedding model into the directory `path`."""
    directory = check_model2vec_directory(path)
    config = vectors.tokenizer_config or {}
    if config.get("rule") == "function":
        raise SettingError("model2vec cannot tokenize text with this model's custom function")
    if config.get("rule") == "pieces":
        tokenizer, rows = _reuse_tokenizer(vectors, config["definition"])
    else:
        tokenizer, rows = _build_word_tokenizer(vectors)
    embeddings = _compute_embeddings(vectors, rows)
    # A mean over tokens has our direction but not our length, so only the direction is kept.
    modules = [
        {
            "idx": index,
            "name": str(index),
            "path": name,
            "type": f"sentence_transformers.models.{kind}",
        }
        for index, (name, kind) in enumerate(
            [(".", "StaticEmbedding"), ("1_Normalize", "Normalize")]
        )
    ]
    model_config = {
        "model_type": _MODEL_TYPE,
        "architectures": ["StaticModel"],
        "hidden_dim": vectors.dimensions,
        "normalize": True,
        "max_length": None,
    }
    contents = {
        "config.json": json.dumps(model_config, indent=2).encode(),
        "modules.json": json.dumps(modules, indent=2).encode(),
        "tokenizer.json": json.dumps(tokenizer, ensure_ascii=False).encode(),
        "model.safetensors": serialize_tensors({"embeddings": embeddings}),
    }
    directory.mkdir(exist_ok=True)
    with ExitStack() as exit_stack:  # no file is replaced until all have been written
        for file_name, content in contents.items():
            file = exit_stack.enter_context(atomic_write(directory / file_name))
            file.write(content)
            file.flush()


def check_model2vec_directory(path: PathLike) -> Path:
    """Check that `path` is new, an empty directory or a model2vec model, and return it."""
    directory = Path(os.path.expanduser(path))
    if not directory.exists():
        return check_writable(path)
    if not directory.is_dir():
        raise FileError(f"cannot write {path}: it is a file, but model2vec needs a directory")
    config_path = check_writable(directory / "config.json")
    is_model = config_path.is_file() and f'"{_MODEL_TYPE}"'.encode() in config_path.read_bytes()
    if not is_model and any(directory.iterdir()):
        raise FileError(f"cannot write {path}: it is neither empty nor a model2vec directory")
    return directory


def _compute_embeddings(vectors: Vectors, rows: NDArray[np.int64]) -> NDArray[np.float32]:
    """Compute each token's term of a text vector. A token whose row is -1 gets zeros."""
    pooling = vectors.pooling
    embeddings = vectors.matrix[rows]
    is_empty = (rows < 0) | (vectors.norms[rows] == 0)
    if pooling is None:
        weights, center, whitening_matrix = fit_whitening(vectors, unit_words=True, use_idf=True)
        with single_threaded_blas():
            for chunk in make_row_chunks(*embeddings.shape):
                whitened = (normalize_rows(embeddings[chunk]) - center) @ whitening_matrix
                embeddings[chunk] = weights[rows[chunk], None] * whitened
    elif pooling.scales is not None and len(pooling.scales) == vectors.dimensions:
        embeddings *= np.array(pooling.scales, np.float32)
    embeddings[is_empty] = 0
    return embeddings


def _reuse_tokenizer(vectors: Vectors, definition: str) -> tuple[dict[str, Any], NDArray[np.int64]]:
    """Return a token table's own tokenizer, and the model's row for each token id."""
    tokenizer = json.loads(definition) | {"padding": None, "truncation": None}
    token_by_id = parse_tokens(tokenizer)
    ids = sorted(token_by_id)
    names = vectors.vocabulary.normalizer.mark_subword_tokens([token_by_id[id_] for id_ in ids])
    rows = np.full(ids[-1] + 1, -1)
    rows[ids] = vectors.vocabulary.find_all(names, exact=True)
    if removed_count := np.count_nonzero(rows[ids] < 0):
        warn(f"{removed_count:,} tokens were removed from the model, and are exported as zeros")
    return tokenizer, rows


def _build_word_tokenizer(vectors: Vectors) -> tuple[dict[str, Any], NDArray[np.int64]]:
    """Build a tokenizer.json like the model's rule. Return it with the row of each token id."""
    config = vectors.tokenizer_config or {}
    phrases = {PHRASE_JOINER.join(pair) for pairs in config.get("phrases", ()) for pair in pairs}
    row_by_token = {_UNKNOWN_TOKEN: -1}
    for row, word in enumerate(vectors.words):
        if word and not _SURROGATE.search(word):
            row_by_token.setdefault(
                word.replace(PHRASE_JOINER, " ") if word in phrases else word, row
            )
    lowercase = config.get("lowercase")
    if lowercase is None:
        # For another tool's model we try a word's own case and then lowercase. They can try one.
        cased_count = sum(word != word.lower() for word in vectors.words)
        lowercase = cased_count < _MIN_CASED_FRACTION * len(vectors)
    normalizers: list[dict[str, Any]] = [{"type": "Lowercase"}] if lowercase else []
    splits_words = config.get("rule") != "whitespace"
    pre_tokenizer: dict[str, Any] = {"type": "WhitespaceSplit"}
    if splits_words:
        normalizers += [
            {"type": "Replace", "pattern": {"String": "’"}, "content": "'"},
            {"type": "NFC"},
        ]
        pattern = {"Regex": _WORD_PATTERN}
        pre_tokenizer = {"type": "Split", "pattern": pattern, "behavior": "Removed", "invert": True}

    def needs_literal_match(token: str) -> bool:
        """Whether the pre-tokenizer could never produce `token`, but our tokenizer does."""
        if (lowercase and token != token.lower()) or "’" in token:
            return False
        is_symbol = config.get("rule") == "social" and not token[0].isalnum()
        is_irregular = _UNSPACED_CHARACTER.search(token) or _INNER_PUNCTUATION.search(token)
        return " " in token.strip() or (splits_words and bool(is_symbol or is_irregular))

    added_tokens = [
        {
            "id": token_id,
            "content": token,
            "single_word": token[-1].isalnum() and not _UNSPACED_CHARACTER.search(token),
            "lstrip": False,
            "rstrip": False,
            "normalized": True,
            "special": False,
        }
        for token_id, token in enumerate(row_by_token)
        if token_id > 0 and needs_literal_match(token)
    ]
    vocabulary = {token: token_id for token_id, token in enumerate(row_by_token)}
    tokenizer = {
        "version": "1.0",
        "truncation": None,
        "padding": None,
        "added_tokens": added_tokens,
        "normalizer": {"type": "Sequence", "normalizers": normalizers},
        "pre_tokenizer": pre_tokenizer,
        "post_processor": None,
        "decoder": None,
        "model": {"type": "WordLevel", "vocab": vocabulary, "unk_token": _UNKNOWN_TOKEN},
    }
    return tokenizer, np.fromiter(row_by_token.values(), np.int64)
