"""The hyperparameters that methods share, with their defaults.

`wordvane.options.training` declares the valid ranges. The fields, in order, are saved as a model's
"settings" metadata and in checkpoints.
"""

import math
from dataclasses import dataclass, fields
from typing import Any, ClassVar, Self

from wordvane.options.training import Weighting
from wordvane.vectors.vectors import Vectors

LARGE_CORPUS_TOKENS = 5_000_000
# The default subsampling threshold never corresponds to fewer occurrences than this.
_MIN_SUBSAMPLING_COUNT = 30
_MAX_EPOCH_MULTIPLIER = 10
# The updates from an example's negatives add up, so the default learning rate falls beyond this.
_MAX_FULL_RATE_NEGATIVES = 10

# Validated values for some of a configuration's fields, by name.
type ConfigValues = dict[str, Any]


@dataclass(frozen=True)
class TrainingConfig:
    """All hyperparameters that affect the result. Each method has a subclass."""

    dimensions: int = 100
    seed: int = 0

    @classmethod
    def get_option_names(cls) -> frozenset[str]:
        """Return the names of the hyperparameters that this method accepts."""
        return frozenset(field.name for field in fields(cls))

    @classmethod
    def from_options(cls, options: ConfigValues, token_count: int) -> Self:
        """Complete `options` with the defaults for a corpus of `token_count` tokens."""
        values = cls.get_defaults(options, token_count) | options
        if values.get("sample", 0) > 1:
            # This is an occurrence count. Convert it to a relative frequency as gensim does.
            values["sample"] = min(
                1.0, int(values["sample"] * (3 + math.sqrt(5)) / 2) / token_count
            )
        return cls(**values)

    @classmethod
    def get_defaults(cls, options: ConfigValues, token_count: int) -> ConfigValues:
        """Return the defaults that depend on the corpus size or on other options."""
        return {}

    @classmethod
    def get_fine_tuning_constraints(cls, pretrained: Vectors) -> ConfigValues:
        """Return the values that keep new vectors in the same space as `pretrained`."""
        return {"dimensions": pretrained.dimensions}


@dataclass(frozen=True)
class CooccurrenceConfig(TrainingConfig):
    """The hyperparameters of the methods that train on co-occurrence counts."""

    window: int = 10
    weighting: Weighting = "harmonic"


@dataclass(frozen=True)
class SgdConfig(TrainingConfig):
    """The hyperparameters of the methods that train by stochastic gradient descent."""

    # The corpus size at and above which the default for `epochs` is not increased.
    reference_token_count: ClassVar[float] = 27e6

    sample: float = 1e-4
    epochs: int = 5
    learning_rate: float = 0.05
    add_context: bool = False
    centre: bool = True
    whiten: float = 0.35

    @classmethod
    def get_defaults(cls, options: ConfigValues, token_count: int) -> ConfigValues:
        """Use more epochs, less subsampling and no whitening for a small corpus."""
        # A corpus of an eighth of the reference size gets twice the epochs.
        multiplier = min(
            _MAX_EPOCH_MULTIPLIER, (cls.reference_token_count / token_count) ** (1 / 3)
        )
        defaults: ConfigValues = {"epochs": cls.epochs * max(1, round(multiplier))}
        if cls.sample > 0:
            # In a small corpus every word exceeds the threshold, and most tokens would be dropped.
            defaults["sample"] = max(cls.sample, min(1.0, _MIN_SUBSAMPLING_COUNT / token_count))
        if token_count < LARGE_CORPUS_TOKENS:
            # The weaker directions are mostly noise, which whitening would amplify.
            defaults["whiten"] = 0.0
        return defaults

    @classmethod
    def get_fine_tuning_constraints(cls, pretrained: Vectors) -> ConfigValues:
        """Also disable postprocessing, which would transform the space."""
        return super().get_fine_tuning_constraints(pretrained) | {"centre": False, "whiten": 0.0}


@dataclass(frozen=True)
class NegativeSamplingConfig(SgdConfig):
    """The hyperparameters of skip-gram, CBOW and fastText."""

    window: int = 5
    negative: int = 5
    ns_exponent: float = 0.75

    @classmethod
    def get_defaults(cls, options: ConfigValues, token_count: int) -> ConfigValues:
        """Also lower the learning rate when there are many negatives."""
        scale = min(1, _MAX_FULL_RATE_NEGATIVES / options.get("negative", cls.negative))
        defaults = super().get_defaults(options, token_count)
        return defaults | {"learning_rate": scale * cls.learning_rate}

    @classmethod
    def get_fine_tuning_constraints(cls, pretrained: Vectors) -> ConfigValues:
        """Also exclude the context vectors, which the pretrained model lacks."""
        return super().get_fine_tuning_constraints(pretrained) | {"add_context": False}
