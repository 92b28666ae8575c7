"""The options of co-occurrence counting and of training."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Literal, TypedDict

from wordvane.options.corpus import ReadCorpusOptions
from wordvane.options.schema import OptionInfo
from wordvane.utils.types import PathLike

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from wordvane import Epoch, Vectors

MAX_WINDOW = 1_000_000

MethodName = Literal["auto", "svd", "skipgram", "cbow", "fasttext", "glove"]
Weighting = Literal["flat", "harmonic", "linear"]
Association = Literal["ppmi", "log", "count"]

# A `type` statement is evaluated lazily, so these do not import the classes that they name.
type VectorsSource = Vectors | PathLike
type TeacherSource = Vectors | PathLike | Callable[[list[str]], ArrayLike]
type EpochCallback = Callable[[Epoch], object]


class CountingOptions(TypedDict, total=False):
    """The options that define the context window. The defaults depend on the function."""

    window: Annotated[
        int,
        OptionInfo(
            "The context window size, in words on each side.", minimum=1, maximum=MAX_WINDOW
        ),
    ]
    weighting: Annotated[Weighting, OptionInfo("The weighting of context words by distance.")]
    sample: Annotated[
        float,
        OptionInfo(
            "The subsampling threshold for frequent words, as a relative frequency; 0 disables "
            "it. In train, a value above 1 is a count.",
            minimum=0,
        ),
    ]


class CountOptions(CountingOptions, ReadCorpusOptions, total=False):
    """The options of `count`."""


class Hyperparameters(CountingOptions, total=False):
    """The options that a training method may accept. The defaults depend on method and corpus."""

    dimensions: Annotated[
        int | None,
        OptionInfo(
            "The embedding size: 100, or that of the fine-tuned model.", minimum=1, maximum=4096
        ),
    ]
    seed: Annotated[
        int,
        OptionInfo(
            "The random seed. The same seed gives reproducible results.",
            default=0,
            minimum=0,
            maximum=2**63 - 1,
        ),
    ]
    epochs: Annotated[
        int, OptionInfo("The number of passes over the data.", minimum=1, maximum=1_000_000)
    ]
    learning_rate: Annotated[
        float, OptionInfo("The initial learning rate.", minimum=1e-9, maximum=1000)
    ]
    negative: Annotated[
        int, OptionInfo("Negative sampling: the samples per example.", minimum=1, maximum=1000)
    ]
    ns_exponent: Annotated[
        float,
        OptionInfo(
            "Negative sampling: the exponent on word frequencies (0.75).", minimum=-2, maximum=2
        ),
    ]
    min_ngram: Annotated[
        int, OptionInfo("fasttext: the minimum character n-gram length.", minimum=0, maximum=20)
    ]
    max_ngram: Annotated[
        int, OptionInfo("fasttext: the maximum character n-gram length.", minimum=0, maximum=20)
    ]
    buckets: Annotated[
        int, OptionInfo("fasttext: the number of hash buckets.", minimum=1, maximum=2**31 - 1)
    ]
    x_max: Annotated[
        float,
        OptionInfo(
            "glove: the co-occurrence count that gets full weight.", minimum=0.01, maximum=1e18
        ),
    ]
    association: Annotated[Association, OptionInfo("svd: the association measure.")]
    smoothing: Annotated[
        float, OptionInfo("svd: the context distribution smoothing exponent.", minimum=0, maximum=1)
    ]
    shift: Annotated[
        float,
        OptionInfo("svd: shifted PMI subtracts the log of this value.", minimum=1e-9, maximum=1e9),
    ]
    power: Annotated[
        float, OptionInfo("svd: the exponent on the singular values.", minimum=0, maximum=1)
    ]
    add_context: Annotated[bool, OptionInfo("Add each word's context vector to its word vector.")]
    centre: Annotated[bool, OptionInfo("Mean-center the embeddings.")]
    whiten: Annotated[
        float, OptionInfo("The strength of whitening, from 0 to 1.", minimum=0, maximum=1)
    ]


class RunOptions(TypedDict, total=False):
    """The options for fine-tuning, distillation and monitoring of a training run."""

    teacher: Annotated[
        TeacherSource | None,
        OptionInfo(
            "The teacher for distillation: a sentence transformer (hf:owner/repo or a directory) "
            "or word embeddings."
        ),
    ]
    start: Annotated[VectorsSource | None, OptionInfo("Pretrained embeddings to fine-tune.")]
    freeze: Annotated[
        bool,
        OptionInfo("Leave the pretrained embeddings unchanged.", default=False, cli="switch"),
    ]
    checkpoint: Annotated[
        PathLike | None, OptionInfo("A checkpoint file. If it exists, training resumes from it.")
    ]
    callback: Annotated[
        EpochCallback | None, OptionInfo("Called with an `Epoch` after each epoch.", cli="hidden")
    ]


class TrainOptions(Hyperparameters, RunOptions, ReadCorpusOptions, total=False):
    """The keyword-only options of `train`."""


class MethodOptions(TypedDict, total=False):
    """The `method` parameter of `train`, for callers that forward it by keyword."""

    method: Annotated[
        MethodName,
        OptionInfo("The algorithm; skipgram and cbow are word2vec.", default="auto"),
    ]


class TrainOptionsWithMethod(MethodOptions, TrainOptions, total=False):
    """All parameters of `train` except the source."""
