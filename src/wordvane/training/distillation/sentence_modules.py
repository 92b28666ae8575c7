"""The configuration of a sentence-transformers model: its prompt, pooling and dense layers."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.exceptions import FileError
from wordvane.numerics.dense import normalize_rows

type Embeddings = NDArray[np.float32]
type Layer = Callable[[Embeddings], Embeddings]


class Module(NamedTuple):
    """An entry of modules.json: a class name such as "Pooling", and its relative directory."""

    name: str
    path: str


class _PoolingMode(NamedTuple):
    """A pooling mode.

    Attributes:
        legacy_flag: The boolean key that enables it in an older configuration.
        reduce: Reduces unpadded token embeddings of shape (text_count, token_count, dimensions),
            given the tokens' 1-based positions.
    """

    legacy_flag: str
    reduce: Callable[[Embeddings, NDArray[np.int64]], Embeddings]


# The outputs of several legacy flags are concatenated in this order.
_POOLING_MODES = {
    "cls": _PoolingMode("pooling_mode_cls_token", lambda tokens, _: tokens[:, 0]),
    "max": _PoolingMode("pooling_mode_max_tokens", lambda tokens, _: tokens.max(axis=1)),
    "mean": _PoolingMode("pooling_mode_mean_tokens", lambda tokens, _: tokens.mean(axis=1)),
    "mean_sqrt_len_tokens": _PoolingMode(
        "pooling_mode_mean_sqrt_len_tokens",
        lambda tokens, _: tokens.sum(axis=1) / tokens.shape[1] ** 0.5,
    ),
    "weightedmean": _PoolingMode(
        "pooling_mode_weightedmean_tokens",
        lambda tokens, positions: np.average(tokens, axis=1, weights=positions),
    ),
    "lasttoken": _PoolingMode("pooling_mode_lasttoken", lambda tokens, _: tokens[:, -1]),
}
_ACTIVATIONS: dict[str, Layer] = {"Tanh": np.tanh, "Identity": np.asarray}
_DOCUMENT_PROMPT_NAMES = ("document", "passage", "corpus")
_SENTENCE_FEATURE = "sentence_embedding"


@dataclass(frozen=True, kw_only=True)
class SentenceModelConfig:
    """The steps of a sentence model around its transformer.

    Attributes:
        prompt: The prefix of every text.
        lowercase: Whether texts are lowercased before tokenization.
        max_sequence_length: The model's limit on tokens per text, if it states one.
        pooling_modes: The pooling modes, whose outputs are concatenated.
        include_prompt: Whether the prompt's tokens are pooled.
        layers: The dense and normalization layers after pooling.
        truncate_dimensions: The number of leading output dimensions to keep, or None for all.
    """

    prompt: str
    lowercase: bool
    max_sequence_length: int | None
    pooling_modes: list[str]
    include_prompt: bool
    layers: list[Layer]
    truncate_dimensions: int | None

    def pool_tokens(self, tokens: Embeddings, prompt_length: int) -> Embeddings:
        """Convert (text_count, token_count, dimensions) token embeddings to text embeddings."""
        start = 0 if self.include_prompt else prompt_length
        positions = np.arange(start, tokens.shape[1]) + 1
        pooled = [
            _POOLING_MODES[mode].reduce(tokens[:, start:], positions) for mode in self.pooling_modes
        ]
        embeddings = np.hstack(pooled).astype(np.float32)
        for layer in self.layers:
            embeddings = layer(embeddings)
        return embeddings


def list_modules(directory: Path) -> list[Module]:
    """Return the modules of a model, in order. An export without modules.json may have none."""
    entries = _read_json(directory / "modules.json")
    if entries:
        return [Module(entry["type"].rpartition(".")[2], entry["path"]) for entry in entries]
    names = sorted(path.name for path in directory.glob("[0-9]*_*") if path.is_dir())
    return [Module(name.partition("_")[2], name) for name in names]


def find_transformer_path(modules: list[Module]) -> str:
    """Return the relative directory of the transformer's tokenizer and graph."""
    return next((module.path for module in modules if module.name == "Transformer"), "")


def load_sentence_model_config(directory: Path) -> SentenceModelConfig:
    """Read the configuration of the model in `directory`.

    Raises:
        FileError: If the model has a module or a setting that is not supported.
    """
    modules = list_modules(directory)
    pooling_config: dict[str, Any] = {}
    layers: list[Layer] = []
    for module in modules:
        module_directory = directory / module.path
        if module.name == "Pooling" and not layers:
            pooling_config = json.loads((module_directory / "config.json").read_bytes())
        elif module.name == "Dense":
            layers.append(_load_dense_layer(module_directory))
        elif module.name == "Normalize":
            layers.append(normalize_rows)
        elif module.name != "Transformer":
            raise FileError(
                f"its module {module.name} is not supported; expected Transformer and Pooling, "
                "followed by any Dense and Normalize modules"
            )
    model_config = _read_json(directory / "config_sentence_transformers.json")
    transformer_directory = directory / find_transformer_path(modules)
    transformer_config: dict[str, Any] = {}
    for path in transformer_directory.glob("sentence_*_config.json"):
        transformer_config |= _read_json(path)
    prompts = model_config.get("prompts") or {}
    prompt_names = model_config.get("default_prompt_name"), *_DOCUMENT_PROMPT_NAMES
    return SentenceModelConfig(
        prompt=next((prompts[name] for name in prompt_names if prompts.get(name)), ""),
        lowercase=transformer_config.get("do_lower_case", False),
        max_sequence_length=transformer_config.get("max_seq_length"),
        pooling_modes=_parse_pooling_modes(pooling_config),
        include_prompt=pooling_config.get("include_prompt", True),
        layers=layers,
        truncate_dimensions=model_config.get("truncate_dim"),
    )


def _parse_pooling_modes(config: dict[str, Any]) -> list[str]:
    mode_by_flag = {mode.legacy_flag: name for name, mode in _POOLING_MODES.items()}
    enabled_flags = [key for key in config if key.startswith("pooling_mode_") and config[key]]
    modes = config.get("pooling_mode") or [
        *(name for flag, name in mode_by_flag.items() if flag in enabled_flags),
        *(flag for flag in enabled_flags if flag not in mode_by_flag),
    ]
    modes = [modes] if isinstance(modes, str) else list(modes)
    for mode in modes:
        if mode not in _POOLING_MODES:
            raise FileError(
                f"its pooling mode {mode!r} is not supported; expected {', '.join(_POOLING_MODES)}"
            )
    return modes or ["mean"]


def _load_dense_layer(directory: Path) -> Layer:
    from safetensors.numpy import load_file

    config = _read_json(directory / "config.json")
    activation_name = config.get("activation_function", "Tanh").rpartition(".")[2]
    if activation_name not in _ACTIVATIONS:
        raise FileError(
            f"{directory} has activation_function={activation_name!r}; expected Tanh or Identity"
        )
    for key in ("module_input_name", "module_output_name"):
        if config.get(key) not in (None, _SENTENCE_FEATURE):
            raise FileError(f"{directory} has {key}={config[key]!r}; expected {_SENTENCE_FEATURE}")
    weights_path = directory / "model.safetensors"
    if not weights_path.is_file():
        raise FileError(f"dense layer {directory} has no model.safetensors")
    arrays, activation = load_file(weights_path), _ACTIVATIONS[activation_name]

    def apply_layer(inputs: Embeddings) -> Embeddings:
        outputs = _project_rows(inputs, arrays["linear.weight"]) + arrays.get("linear.bias", 0)
        outputs = activation(outputs)
        if not config.get("use_residual"):
            return outputs
        # A layer that changes the dimensions projects its residual too.
        residual_weight = arrays.get("residual.weight")
        if residual_weight is None:
            return outputs + inputs
        return outputs + _project_rows(inputs, residual_weight)

    return apply_layer


def _project_rows(inputs: Embeddings, weight: Embeddings) -> Embeddings:
    # Unlike BLAS, einsum rounds a row identically in any batch.
    return np.asarray(np.einsum("ij,kj->ik", inputs, weight))


def _read_json(path: Path) -> Any:
    """Return the content of an optional JSON file, or an empty dict."""
    return json.loads(path.read_bytes()) if path.is_file() else {}
