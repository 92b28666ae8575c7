"""Description of a saved file, and the list of pretrained models."""

import os
from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from wordvane.formats.api import open_source, read_vectors
from wordvane.formats.detection import detect_format
from wordvane.formats.native import open_safetensors
from wordvane.formats.registry import MODELS
from wordvane.formats.source import make_load_config
from wordvane.options.loading import InfoOptions
from wordvane.options.schema import validate_options
from wordvane.results import ResultList
from wordvane.utils.types import PathLike
from wordvane.vectors.vectors import Vectors

_PREVIEW_WORD_COUNT = 10


class ModelList(ResultList[dict[str, Any]]):
    """The pretrained models, as one dict per model."""

    def _get_title(self) -> str:
        return "Pretrained models"


def info(source: PathLike, **options: Unpack[InfoOptions]) -> dict[str, Any]:
    """Read, verify and describe saved embeddings, co-occurrence counts or a corpus.

    Args:
        source: Anything that `load` accepts, or a saved corpus or counts file.
        **options: The options of `load`, such as `limit`. The checksum is always verified.

    Returns:
        A JSON-serializable dict with "source", "kind", "format" and, if known, "bytes". For
        embeddings it also has "words", "dimensions", "first_words", "lengths" (of the vectors),
        "zero_vectors", "tokens", "subwords" and "metadata".

    Raises:
        FileError: If the file is missing, corrupt or of an unknown format.
        SettingError: If an option is invalid.
    """
    config = make_load_config(validate_options(InfoOptions, options, "info"))
    with open_source(source, replace(config, verify=True)) as file:
        format_name = detect_format(file)
        summary: dict[str, Any] = {
            "source": os.fspath(source),
            "kind": "vectors",
            "format": format_name,
        }
        if file.size is not None:
            summary["bytes"] = file.size
        if format_name == "native":
            tensors = open_safetensors(file)
            summary["format_version"] = tensors.description.get("format_version")
            if tensors.description.get("kind") in ("counts", "corpus"):
                return summary | tensors.description
            if "matrix" in tensors:
                summary["precision"] = tensors.open_array("matrix").dtype.name
            file.options = replace(file.options, verify=False)  # verified just above
        return summary | _summarize_vectors(read_vectors(file, format_name))


def models() -> ModelList:
    """List the pretrained models that `load` accepts by name.

    Returns:
        One dict per model, with "name", "dimensions", "text" (the training corpus), "source" and
        "cached" (whether it is already in the cache).
    """
    from wordvane.formats.hub import get_cache_path

    return ModelList(
        {
            "name": model.name,
            "dimensions": model.dimensions,
            "text": model.corpus_description,
            "source": model.source,
            "cached": get_cache_path(model.name).is_file(),
        }
        for model in MODELS.values()
    )


def _summarize_vectors(vectors: Vectors) -> dict[str, Any]:
    metadata = vectors.metadata
    if (tokenizer_config := vectors.tokenizer_config) is not None:
        tokenizer_config.pop("definition", None)  # a tokenizer.json can be megabytes long
        metadata["tokenizer"] = tokenizer_config
    subword_config = None
    if (subwords := vectors.subwords) is not None:
        subword_config = {
            "min_ngram": subwords.min_ngram,
            "max_ngram": subwords.max_ngram,
            "buckets": subwords.buckets,
        }
    counts = vectors.vocabulary.counts
    min_norm, median_norm, max_norm = np.quantile(vectors.norms, [0, 0.5, 1]).tolist()
    preview_rows = range(min(len(vectors), _PREVIEW_WORD_COUNT))
    return {
        "words": len(vectors),
        "dimensions": vectors.dimensions,
        "first_words": [vectors.vocabulary.word_at(row) for row in preview_rows],
        "lengths": {"least": min_norm, "median": median_norm, "greatest": max_norm},
        "zero_vectors": int(np.count_nonzero(vectors.norms == 0)),
        "tokens": None if counts is None else int(counts.sum()),
        "subwords": subword_config,
        "metadata": metadata,
    }
