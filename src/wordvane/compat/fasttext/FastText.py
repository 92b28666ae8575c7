"""The functions of fastText's Python API, in the module where it defines them."""

import sys
from typing import Any

from wordvane.classification.fasttext_dictionary import END_OF_LINE
from wordvane.classification.fasttext_training import split_tokens, train_fasttext_classifier
from wordvane.compat.fasttext.arguments import (
    SUPERVISED_DEFAULTS,
    UNSUPERVISED_DEFAULTS,
    bind_arguments,
    to_file_arguments,
)
from wordvane.compat.fasttext.arguments import loss_name as loss_name
from wordvane.compat.fasttext.arguments import model_name as model_name
from wordvane.compat.fasttext.model import _FastText as _FastText
from wordvane.compat.fasttext.model import read_raw_lines
from wordvane.exceptions import FileError, TrainingError
from wordvane.formats.api import load, open_source
from wordvane.formats.fasttext import convert_to_fasttext
from wordvane.formats.fasttext_file import Loss, ModelType, read_fasttext_file
from wordvane.formats.source import LoadConfig
from wordvane.io.file_types import FileType
from wordvane.options.training import MethodName, TrainOptions
from wordvane.training.train import train
from wordvane.utils.progress import warn
from wordvane.utils.types import PathLike
from wordvane.utils.validation import check_choice
from wordvane.vectors.packed_words import decode_word
from wordvane.vectors.vectors import Vectors

EOS, BOW, EOW = END_OF_LINE, "<", ">"

# fastText's defaults of 5 epochs at a rate of 0.1 underfit all but very large files.
_DEFAULT_LEARNING_RATE = 0.5
_DEFAULT_UPDATE_COUNT = 250_000
_DEFAULT_EPOCH_RANGE = (5, 100)


def eprint(*args: Any, **kwargs: Any) -> None:
    """Print to standard error. Many programs replace this function to silence fastText."""
    print(*args, file=sys.stderr, **kwargs)


def tokenize(text: str) -> list[str]:
    """Split `text` at whitespace. Each line feed becomes `EOS`."""
    return list(map(decode_word, split_tokens(text.replace("\n", f" {EOS} "))))


def load_model(path: PathLike) -> _FastText:
    """Load a .bin or .ftz file.

    Raises:
        ValueError: If the file is missing, corrupt or of another format, as in fastText.
    """
    try:
        with open_source(path, LoadConfig()) as file:
            if file.stream.content_type is not FileType.FASTTEXT:
                raise file.make_error("it has the wrong file format for a fastText model")
            return _FastText(read_fasttext_file(file).copy_into_memory())
    except FileError as error:
        raise ValueError(str(error)) from error


def train_supervised(*args: Any, **kwargs: Any) -> _FastText:
    """Train fastText's classifier, with fastText's arguments.

    If neither `lr` nor `epoch` is given, both are chosen to suit the number of lines.

    Raises:
        TypeError: If an argument is unknown.
        ValueError: If an argument is invalid, or `input` is unreadable or has no labels.
        NotImplementedError: If an argument requests automatic tuning.
    """
    given = bind_arguments(SUPERVISED_DEFAULTS, args, kwargs)
    settings = SUPERVISED_DEFAULTS | given
    lines = read_raw_lines(settings["input"])
    if not given.keys() & {"lr", "epoch"}:
        min_epochs, max_epochs = _DEFAULT_EPOCH_RANGE
        epochs = min(max(_DEFAULT_UPDATE_COUNT // max(len(lines), 1), min_epochs), max_epochs)
        settings |= {"lr": _DEFAULT_LEARNING_RATE, "epoch": epochs}
    arguments = to_file_arguments(settings, ModelType.SUPERVISED)
    try:
        file = train_fasttext_classifier(
            lines,
            arguments,
            learning_rate=settings["lr"],
            label_prefix=settings["label"],
            min_label_count=settings["minCountLabel"],
            pretrained=_load_pretrained_vectors(settings),
            seed=settings["seed"],
        )
    except (FileError, TrainingError) as error:
        raise ValueError(str(error)) from error
    return _FastText(file, settings)


def train_unsupervised(*args: Any, **kwargs: Any) -> _FastText:
    """Train word vectors with `wordvane.train`, given fastText's arguments.

    Raises:
        TypeError: If an argument is unknown.
        ValueError: If an argument is invalid, or `input` is unreadable or too small.
    """
    given = bind_arguments(UNSUPERVISED_DEFAULTS, args, kwargs)
    settings = UNSUPERVISED_DEFAULTS | given
    check_choice("model", settings["model"], ("skipgram", "cbow"))
    has_ngrams = settings["maxn"] != 0 and settings["bucket"] != 0
    method: MethodName = "fasttext" if has_ngrams else settings["model"]
    model = ModelType.CBOW if method == "cbow" else ModelType.SKIPGRAM
    arguments = to_file_arguments(settings, model)._replace(loss=Loss.NS)
    if settings["loss"] != "ns" or settings["model"] != model.name.lower():
        warn(
            f"model={settings['model']!r} with loss={settings['loss']!r} is not available: "
            f"{model.name.lower()} with negative sampling runs instead"
        )
    options: TrainOptions = {
        "dimensions": arguments.dimensions,
        "window": arguments.window,
        "epochs": arguments.epochs,
        "min_count": arguments.min_count,
        "negative": arguments.negatives,
        "sample": arguments.sample,
        "seed": settings["seed"],
        "workers": given.get("thread") or None,
        "tokenizer": "whitespace",
        "unwrap": False,
    }
    if "lr" in given:
        options["learning_rate"] = given["lr"]
    if has_ngrams:
        options["min_ngram"], options["max_ngram"] = arguments.min_ngram, arguments.max_ngram
        options["buckets"] = arguments.buckets
    try:
        options["start"] = _load_pretrained_vectors(settings)
        vectors = train(settings["input"], method, **options)
    except (FileError, TrainingError) as error:
        raise ValueError(str(error)) from error
    return _FastText(convert_to_fasttext(vectors, arguments), settings)


def _load_pretrained_vectors(settings: dict[str, Any]) -> Vectors | None:
    if not settings["pretrainedVectors"]:
        return None
    vectors = load(settings["pretrainedVectors"])
    if vectors.dimensions != settings["dim"]:
        raise ValueError(
            f"pretrainedVectors has {vectors.dimensions} dimensions, but dim={settings['dim']}"
        )
    return vectors
