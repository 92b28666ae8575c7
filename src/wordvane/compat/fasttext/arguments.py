"""The training arguments of fastText's Python API, under its names and with its defaults."""

import os
from collections.abc import Mapping, Sequence
from enum import Enum
from typing import Any

from wordvane.formats.fasttext_file import MAX_ROW_COUNT, FastTextArguments, Loss, ModelType
from wordvane.formats.source import MAX_DIMENSIONS
from wordvane.utils.validation import check_choice, check_integer, check_number
from wordvane.vectors.subwords import MAX_NGRAM

loss_name = Enum("loss_name", {loss.name.lower(): loss.value for loss in Loss})  # type: ignore[misc]
model_name = Enum("model_name", {model.name.lower(): model.value for model in ModelType})  # type: ignore[misc]

# In positional order.
UNSUPERVISED_DEFAULTS: dict[str, Any] = {
    "input": None,
    "model": "skipgram",
    "lr": 0.05,
    "dim": 100,
    "ws": 5,
    "epoch": 5,
    "minCount": 5,
    "minCountLabel": 0,
    "minn": 3,
    "maxn": 6,
    "neg": 5,
    "wordNgrams": 1,
    "loss": "ns",
    "bucket": 2_000_000,
    "thread": os.process_cpu_count(),
    "lrUpdateRate": 100,
    "t": 1e-4,
    "label": "__label__",
    "verbose": 2,
    "pretrainedVectors": "",
    "seed": 0,
}
SUPERVISED_DEFAULTS: dict[str, Any] = {
    name: default for name, default in UNSUPERVISED_DEFAULTS.items() if name != "model"
} | {"lr": 0.1, "minCount": 1, "minn": 0, "maxn": 0, "loss": "softmax"}

# The field of `FastTextArguments` that stores each argument.
FIELD_BY_ARGUMENT = {
    "dim": "dimensions",
    "ws": "window",
    "epoch": "epochs",
    "minCount": "min_count",
    "neg": "negatives",
    "wordNgrams": "word_ngrams",
    "bucket": "buckets",
    "minn": "min_ngram",
    "maxn": "max_ngram",
    "lrUpdateRate": "learning_rate_update_interval",
    "t": "sample",
}
_ALIASES = {
    "min_count": "minCount",
    "word_ngrams": "wordNgrams",
    "lr_update_rate": "lrUpdateRate",
    "label_prefix": "label",
    "pretrained_vectors": "pretrainedVectors",
}
_INTEGER_RANGES = {
    "dim": (1, MAX_DIMENSIONS),
    "minn": (0, MAX_NGRAM),
    "maxn": (0, MAX_NGRAM),
    **dict.fromkeys(("ws", "epoch", "lrUpdateRate"), (1, MAX_ROW_COUNT)),
    **dict.fromkeys(("minCount", "minCountLabel", "neg", "wordNgrams"), (0, MAX_ROW_COUNT)),
    **dict.fromkeys(("bucket", "thread", "seed"), (0, MAX_ROW_COUNT)),
}


def bind_arguments(
    defaults: Mapping[str, Any], positional: Sequence[Any], keywords: Mapping[str, Any]
) -> dict[str, Any]:
    """Return the arguments that the caller passed, by their canonical names.

    Raises:
        TypeError: If an argument is unknown or repeated, or `input` is missing.
        NotImplementedError: If an argument requests automatic tuning.
    """
    if len(positional) > len(defaults):
        raise TypeError(f"expected at most {len(defaults)} arguments, got {len(positional)}")
    arguments = dict(zip(defaults, positional, strict=False))
    for keyword, value in keywords.items():
        name = _ALIASES.get(keyword, keyword)
        if name.startswith("autotune"):
            raise NotImplementedError(
                f"{name}={value!r} is not supported: use wordvane.train_classifier, "
                "which needs no tuning"
            )
        if name not in defaults:
            raise TypeError(f"unexpected keyword argument {name!r}")
        if name in arguments:
            raise TypeError(f"multiple values for argument {name!r}")
        arguments[name] = value
    if "input" not in arguments:
        raise TypeError("missing required argument 'input'")
    return arguments


def to_file_arguments(arguments: Mapping[str, Any], model: ModelType) -> FastTextArguments:
    """Validate a complete set of arguments, and convert those that a model file stores."""
    for name, (low, high) in _INTEGER_RANGES.items():
        check_integer(name, arguments[name], low, high)
    check_number("lr", arguments["lr"], 0)
    check_number("t", arguments["t"], 0)
    check_choice("loss", arguments["loss"], loss_name.__members__)
    fields = {field: arguments[name] for name, field in FIELD_BY_ARGUMENT.items()}
    has_word_ngrams = model == ModelType.SUPERVISED and arguments["wordNgrams"] > 1
    if not has_word_ngrams and arguments["maxn"] == 0:
        fields["buckets"] = 0
    return FastTextArguments(**fields, loss=Loss[arguments["loss"].upper()], model=model)
