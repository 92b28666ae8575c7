"""Typed settings that control how a `Vectors` object tokenizes and pools text."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self, TypedDict


class TokenizerConfig(TypedDict, total=False):
    """The serialized configuration of a tokenizer, as `Tokenizer.from_record` accepts it.

    Attributes:
        rule: "words", "social", "whitespace", "function" or "pieces". Absent if unknown.
        version: The version of the rule.
        lowercase: Whether the text was lowercased.
        phrases: The word pairs that each phrase detection pass joins.
        word_start: The prefix of whole-word tokens in a transformer's token table.
        strip_accents: Whether the tokenizer removes accents.
        definition: The content of tokenizer.json, for the rule "pieces".
    """

    rule: str
    version: int
    lowercase: bool
    phrases: list[list[list[str]]]
    word_start: str
    strip_accents: bool
    definition: str


@dataclass(frozen=True, kw_only=True)
class PoolingConfig:
    """The pooling settings of a model that was trained for mean pooling.

    Such a model encodes each word's weight in the norm of its vector.

    Attributes:
        unit_length: Whether text embeddings are L2-normalized by default.
        scales: One factor per dimension, applied to the mean. Valid only in the basis in which
            the model was trained.
    """

    unit_length: bool = False
    scales: tuple[float, ...] | None = None

    @classmethod
    def from_dict(cls, values: Mapping[str, Any]) -> Self:
        """Parse the "pooling" entry of a model's metadata."""
        scales = values.get("scales")
        return cls(
            unit_length=bool(values.get("unit_length")),
            scales=tuple(scales) if isinstance(scales, list | tuple) else None,
        )

    def to_dict(self) -> dict[str, bool | list[float]]:
        """Return the "pooling" entry of a model's metadata."""
        values: dict[str, bool | list[float]] = {"unit_length": self.unit_length}
        if self.scales is not None:
            values["scales"] = list(self.scales)
        return values
