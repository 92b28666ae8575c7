"""The registry of methods, and the choices of `method="auto"`, which docs/methods.md explains."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from wordvane.cooccurrence.counts import Counts
from wordvane.corpus.corpus import Corpus
from wordvane.exceptions import Option, SettingError
from wordvane.options.schema import get_option_specs
from wordvane.options.training import Hyperparameters
from wordvane.training.config import LARGE_CORPUS_TOKENS, ConfigValues, TrainingConfig
from wordvane.training.job import Capability, TrainingMethod
from wordvane.training.methods import cbow, fasttext, glove, ppmi_svd, skipgram
from wordvane.training.subword_signal import has_subword_signal
from wordvane.vectors.vectors import Vectors

# Each method has its own configuration type.
type AnyMethod = TrainingMethod[Any]

METHODS: tuple[AnyMethod, ...] = (
    cbow.METHOD,
    fasttext.METHOD,
    glove.METHOD,
    ppmi_svd.METHOD,
    skipgram.METHOD,
)

_MAX_SVD_TOKENS = 500_000
# The defaults of fastText on a large corpus, interpolated by the number of dimensions. A wider
# model converges sooner, so it gets fewer epochs and a lower learning rate.
_REFERENCE_DIMENSIONS = (100, 300)
_REFERENCE_EPOCHS = (10, 8)
_REFERENCE_LEARNING_RATES = (0.04, 0.025)
_REFERENCE_TOKEN_COUNT = 20e6
_LARGE_CORPUS_SAMPLE = 4e-5
_MIN_EPOCHS = 3
# These determine what a model's vectors mean. Epochs and learning rate depend on the new corpus.
_INHERITED_OPTIONS = {"window", "weighting", "negative", "ns_exponent", "max_ngram", "x_max"}


def filter_by_option(methods: Sequence[AnyMethod], option: Option) -> list[AnyMethod]:
    """Return the methods that accept a hyperparameter, or raise SettingError if none does."""
    return _filter_methods(
        methods, lambda method: option.name in method.config_type.get_option_names(), option
    )


def filter_by_capability(
    methods: Sequence[AnyMethod], capability: Capability, required_by: Option | str
) -> list[AnyMethod]:
    """Return the methods with a capability, or raise a SettingError that names `required_by`."""
    return _filter_methods(methods, lambda method: capability in method.capabilities, required_by)


def _filter_methods(
    methods: Sequence[AnyMethod],
    is_supported: Callable[[AnyMethod], bool],
    required_by: Option | str,
) -> list[AnyMethod]:
    if supported_methods := list(filter(is_supported, methods)):
        return supported_methods
    rejected_names = ", ".join(method.name for method in methods)
    supported_names = ", ".join(method.name for method in filter(is_supported, METHODS))
    raise SettingError(
        required_by, f" does not apply to {rejected_names}, only to {supported_names}"
    )


def rank_methods(
    methods: Sequence[AnyMethod],
    source: Corpus | Counts,
    *,
    pretrained: Vectors | None,
    has_teacher: bool,
) -> list[AnyMethod]:
    """Sort `methods` so that the most suitable for `source` comes first."""
    preferred: list[AnyMethod] = []
    if pretrained is not None:
        pretrained_name = pretrained.metadata.get("method")
        preferred += [method for method in METHODS if method.name == pretrained_name]
        if pretrained.subwords:
            preferred.append(fasttext.METHOD)
    elif isinstance(source, Corpus) and len(methods) > 1:
        # A teacher compensates for a small corpus, and n-grams extend it to unseen words.
        if source.tokens < _MAX_SVD_TOKENS and not has_teacher and ppmi_svd.METHOD in methods:
            preferred.append(ppmi_svd.METHOD)
        elif has_subword_signal(source):
            preferred.append(fasttext.METHOD)
    preferred += [skipgram.METHOD, cbow.METHOD, ppmi_svd.METHOD, *METHODS]
    return sorted(methods, key=preferred.index)


def get_auto_defaults(
    method: AnyMethod, options: ConfigValues, *, token_count: int, pretrained: Vectors | None
) -> ConfigValues:
    """Return the defaults that `method="auto"` uses instead of the method's own."""
    if pretrained is not None:
        return _get_inherited_options(method, pretrained)
    if method is not fasttext.METHOD or token_count < LARGE_CORPUS_TOKENS:
        return {}
    # A large corpus permits stronger subsampling, which widens the effective window and saves
    # time for more epochs.
    dimensions = options.get("dimensions", TrainingConfig.dimensions)
    reference_epochs = np.interp(dimensions, _REFERENCE_DIMENSIONS, _REFERENCE_EPOCHS)
    epochs = round(reference_epochs * (_REFERENCE_TOKEN_COUNT / token_count) ** (1 / 3))
    learning_rate = float(np.interp(dimensions, _REFERENCE_DIMENSIONS, _REFERENCE_LEARNING_RATES))
    max_learning_rate = method.config_type.get_defaults(options, token_count)["learning_rate"]
    return {
        "sample": _LARGE_CORPUS_SAMPLE,
        "learning_rate": min(max_learning_rate, learning_rate),
        "epochs": max(_MIN_EPOCHS, epochs),
    }


def _get_inherited_options(method: AnyMethod, pretrained: Vectors) -> ConfigValues:
    metadata = pretrained.metadata
    if metadata.get("method") != method.name:
        return {}
    settings, specs = metadata.get("settings", {}), get_option_specs(Hyperparameters)
    names = settings.keys() & method.config_type.get_option_names() & _INHERITED_OPTIONS
    return {name: specs[name].validate(settings[name]) for name in names}
