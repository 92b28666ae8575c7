"""The options of dimensionality reduction."""

from collections.abc import Iterable, Sequence
from typing import Annotated, Literal, TypedDict

from wordvane.options.schema import OptionInfo

MAX_PROJECTION_SEED = 2**32 - 1

ProjectionMethod = Literal["pca", "svd", "tsne", "umap", "axes"]


class ProjectionOptions(TypedDict, total=False):
    """The options of `project`."""

    within: Annotated[int | None, OptionInfo("Use only the first N words.", minimum=1)]
    method: Annotated[
        ProjectionMethod | None,
        OptionInfo("The dimensionality reduction method; pca unless axes are given."),
    ]
    dimensions: Annotated[int, OptionInfo("The number of output dimensions.", default=2, minimum=1)]
    axes: Annotated[
        Sequence[Iterable[str | Iterable[str]]] | None,
        OptionInfo("Semantic axes to project onto, one per dimension.", cli="repeated"),
    ]
    unit_length: Annotated[
        bool, OptionInfo("Normalize each result to unit length.", default=False, cli="switch")
    ]
    neighborhood: Annotated[
        int | None, OptionInfo("The t-SNE perplexity, or the UMAP neighbor count.", minimum=2)
    ]
    seed: Annotated[
        int, OptionInfo("The random seed.", default=0, minimum=0, maximum=MAX_PROJECTION_SEED)
    ]
