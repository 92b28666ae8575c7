"""Inference with a sentence-transformers model that was exported to ONNX."""

import functools
import os
import posixpath
import zlib
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tokenizers import CompiledTokenizer, Tokenizer, Truncation

from wordvane.exceptions import FileError
from wordvane.formats.hub import download_snapshot
from wordvane.io.streams import wrap_read_errors
from wordvane.numerics.dense import normalize_rows
from wordvane.training.distillation.sentence_modules import (
    SentenceModelConfig,
    find_transformer_path,
    list_modules,
    load_sentence_model_config,
)
from wordvane.utils.batching import make_slices
from wordvane.utils.validation import import_extra

# In order of preference. An 8-bit graph is nearly three times as fast as the float32 one, and its
# output agrees to a cosine similarity of 0.99. Each runs on any processor, so the order is fixed,
# and one teacher name selects the same graph on every machine.
_GRAPH_NAMES = (
    "model_quantized.onnx",
    "model_quint8_avx2.onnx",
    "model_qint8_avx512.onnx",
    "model_qint8_avx512_vnni.onnx",
    "model_qint8_arm64.onnx",
    "model_qint8_quantized.onnx",
    "model_quint8_quantized.onnx",
    "model.onnx",
)
# Matches the external weights of a large graph, as in model.onnx_data and model.onnx.data.
_EXTERNAL_DATA_SUFFIX = "?data*"
_CONFIG_PATTERNS = ("*.json", "README.md")
_INPUT_BUILDERS: dict[str, Callable[[NDArray[np.int64]], NDArray[np.int64]]] = {
    "input_ids": np.asarray,
    "attention_mask": np.ones_like,
    "token_type_ids": np.zeros_like,
    "position_ids": lambda ids: np.tile(np.arange(ids.shape[1]), (len(ids), 1)),
}
_TOKENS_PER_BATCH = 768
_MAX_SEQUENCE_LENGTH = 128


class OnnxSentenceEncoder:
    """A text encoder that applies the model's own prompt, pooling and dense layers.

    Args:
        location: A directory, or hf:owner/repo with an optional @revision.

    Attributes:
        metadata: The model's revision, graph file, pooling modes and prompt.

    Raises:
        FileError: If the model cannot be read, or has a module or input that is not supported.
    """

    def __init__(self, location: str) -> None:
        # ONNX Runtime reports usage to its publisher unless this is set before it is imported.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        onnxruntime = import_extra("onnxruntime", "teacher")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # The executor parallelizes over batches.
        with wrap_read_errors(location):
            directory = _fetch_files(location, [])
            transformer_path = find_transformer_path(list_modules(directory))
            self._config = _load_config(location, directory)
            graph_path = _find_graph(location, transformer_path)
            self._session = onnxruntime.InferenceSession(
                graph_path, options, ["CPUExecutionProvider"]
            )
            self._tokenizer = _load_tokenizer(directory / transformer_path, self._config)
        self._input_names = [node.name for node in self._session.get_inputs()]
        if unknown_names := set(self._input_names) - _INPUT_BUILDERS.keys():
            raise FileError(f"teacher {location} has the unsupported input {min(unknown_names)}")
        # The last token of an encoded prompt is the separator, which follows the text instead.
        prompt = self._config.prompt
        self._prompt_length = len(self._tokenize_text("")) - 1 if prompt else 0
        if location.startswith("hf:"):
            revision = directory.name
            self._pinned_location = f"{location.partition('@')[0]}@{revision}"
        else:
            revision = f"crc32:{_compute_graph_checksum(graph_path):08x}"
            self._pinned_location = str(directory.resolve())
        self.metadata: dict[str, object] = {
            "revision": revision,
            "file": graph_path.relative_to(directory).as_posix(),
            "pooling": self._config.pooling_modes,
            "prompt": prompt,
        }

    def __reduce__(self) -> tuple[Callable[[str], OnnxSentenceEncoder], tuple[str]]:
        return _load_cached_encoder, (self._pinned_location,)

    def __call__(self, texts: list[str]) -> NDArray[np.float32]:
        """Return L2-normalized embeddings of shape (text_count, dimensions)."""
        sequences = list(map(self._tokenize_text, texts))
        lengths = np.array([len(sequence) for sequence in sequences])
        order = np.argsort(lengths, kind="stable")
        embeddings = []
        # Batching by length avoids padding, which costs time and distorts 8-bit activation scales.
        for group in np.split(order, np.flatnonzero(np.diff(lengths[order])) + 1):
            for batch in make_slices(len(group), _TOKENS_PER_BATCH // max(lengths[group[0]], 1)):
                token_ids = np.array([sequences[index] for index in group[batch]], np.int64)
                embeddings.append(self._encode_batch(token_ids))
        return np.concatenate(embeddings)[np.argsort(order)]

    def _tokenize_text(self, text: str) -> list[int]:
        text = self._config.prompt + text
        return list(self._tokenizer.encode(text.lower() if self._config.lowercase else text).ids)

    def _encode_batch(self, token_ids: NDArray[np.int64]) -> NDArray[np.float32]:
        inputs = {name: _INPUT_BUILDERS[name](token_ids) for name in self._input_names}
        if any(node.name == "sentence_embedding" for node in self._session.get_outputs()):
            embeddings = self._session.run(["sentence_embedding"], inputs)[0]
        else:
            tokens = self._session.run(None, inputs)[0]
            embeddings = self._config.pool_tokens(tokens, self._prompt_length)
        return normalize_rows(embeddings[:, : self._config.truncate_dimensions].astype(np.float32))


@functools.lru_cache(maxsize=1)
def _load_cached_encoder(location: str) -> OnnxSentenceEncoder:
    """Load the model once per Dask worker, rather than once per batch."""
    return OnnxSentenceEncoder(location)


def _fetch_files(location: str, patterns: list[str]) -> Path:
    """Return the model's directory, downloading its configuration and `patterns` from the hub."""
    if location.startswith("hf:"):
        return download_snapshot(location, [*_CONFIG_PATTERNS, *patterns])
    return Path(location)


def _find_graph(location: str, transformer_path: str) -> Path:
    """Return the path of the preferred graph. Only one graph is downloaded from the hub."""
    for name in _GRAPH_NAMES:
        paths = [posixpath.join(transformer_path, parent, name) for parent in ("onnx", "")]
        data_patterns = [path + _EXTERNAL_DATA_SUFFIX for path in paths]
        directory = _fetch_files(location, paths + data_patterns)
        for path in paths:
            if (directory / path).is_file():
                return directory / path
    raise FileError(
        f"teacher {location} has no model.onnx; use an ONNX export, "
        "such as hf:Xenova/all-MiniLM-L6-v2"
    )


def _compute_graph_checksum(graph_path: Path) -> int:
    data_paths = sorted(graph_path.parent.glob(graph_path.name + _EXTERNAL_DATA_SUFFIX))
    checksum = 0
    for path in [graph_path, *data_paths]:
        checksum = zlib.crc32(path.read_bytes(), checksum)
    return checksum


def _load_config(location: str, directory: Path) -> SentenceModelConfig:
    """Read the model's configuration, or its base model's if it is an export without modules."""
    if not list_modules(directory) and (base_model := _read_base_model(directory)):
        location = f"hf:{base_model}"
        directory = _fetch_files(location, [])
    dense_paths = [module.path for module in list_modules(directory) if module.name == "Dense"]
    if dense_paths:
        _fetch_files(location, [f"{path}/model.safetensors" for path in dense_paths])
    try:
        return load_sentence_model_config(directory)
    except FileError as error:
        raise FileError(f"cannot use {location} as a teacher: ", *error.args) from error


def _read_base_model(directory: Path) -> str | None:
    """Return the repository that the model card names as `base_model`, if any."""
    from huggingface_hub import metadata_load

    card_path = directory / "README.md"
    card = metadata_load(card_path) if card_path.is_file() else None
    base_model = card.get("base_model") if card else None
    if isinstance(base_model, list):
        base_model = base_model[0]
    # A name without an owner, such as bert-base-uncased, is a plain transformer without modules.
    return base_model if base_model and "/" in base_model else None


def _load_tokenizer(directory: Path, config: SentenceModelConfig) -> CompiledTokenizer:
    tokenizer = Tokenizer.from_file(directory / "tokenizer.json")
    tokenizer.padding = None
    max_length = min(config.max_sequence_length or _MAX_SEQUENCE_LENGTH, _MAX_SEQUENCE_LENGTH)
    tokenizer.truncation = Truncation(max_length)
    return tokenizer.compile()
