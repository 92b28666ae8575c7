"""The options of text classification."""

from collections.abc import Iterable
from typing import Annotated, TypedDict

from wordvane.options.schema import OptionInfo
from wordvane.options.training import VectorsSource

# The options of `read_corpus` that concern tokens, or a cluster. A classifier reads raw text.
INAPPLICABLE_CORPUS_OPTIONS = frozenset(
    {
        "boundaries",
        "connector_words",
        "documents",
        "keep_text",
        "max_words",
        "min_count",
        "phrase_score",
        "phrase_threshold",
        "phrases",
        "scheduler",
        "stop_words",
        "tokenizer",
    }
)

# The name of a field, or for each text its label or its list of labels.
type LabelSource = str | Iterable[object]


class ClassifierOptions(TypedDict, total=False):
    """The options of the model that `train_classifier` fits."""

    vectors: Annotated[
        VectorsSource | None,
        OptionInfo("Word embeddings, whose text vectors are added to the n-gram features."),
    ]
    cost: Annotated[
        float,
        OptionInfo(
            "The SVM's C: a lower value regularizes more.", default=0.7, minimum=1e-6, maximum=1000
        ),
    ]
    seed: Annotated[
        int,
        OptionInfo(
            "The random seed of the held-out split and the order of examples.",
            default=0,
            minimum=0,
            maximum=2**63 - 1,
        ),
    ]
