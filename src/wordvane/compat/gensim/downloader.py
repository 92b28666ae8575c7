"""Pretrained vectors and the text8 corpus, by their names in gensim-data."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from wordvane.compat.gensim import utils
from wordvane.compat.gensim._errors import translate_file_errors
from wordvane.compat.gensim.models._word2vec_format import convert_vectors
from wordvane.compat.gensim.models.keyedvectors import KeyedVectors
from wordvane.compat.gensim.models.word2vec import Text8Corpus
from wordvane.formats.api import load as load_vectors
from wordvane.formats.output import open_output
from wordvane.formats.registry import MODELS

BASE_DIR = os.environ.get("GENSIM_DATA_DIR", os.path.expanduser("~/gensim-data"))
DOWNLOAD_BASE_URL = "https://github.com/RaRe-Technologies/gensim-data/releases/download"
_CORPUS_DESCRIPTIONS = {"text8": "The first 100 MB of plain text from English Wikipedia"}


class Dataset:
    """The sentences of text8, which is stored in the file `fn`."""

    def __init__(self, fn: str) -> None:
        self.fn = fn

    def __iter__(self) -> Iterator[list[str]]:
        return iter(Text8Corpus(self.fn))


def info(
    name: str | None = None, show_only_latest: bool = True, name_only: bool = False
) -> dict[str, Any]:
    """Describe the available models and corpora, each of which has one version.

    Args:
        name: The one to describe. By default all, under the keys "models" and "corpora".
        show_only_latest: Has no effect, because there are no older versions.
        name_only: List only the names.

    Raises:
        ValueError: If `name` is unknown.
    """
    descriptions = {
        "models": {key: model.corpus_description for key, model in MODELS.items()},
        "corpora": _CORPUS_DESCRIPTIONS,
    }
    catalog = {
        kind: {key: {"description": text, "file_name": f"{key}.gz"} for key, text in group.items()}
        for kind, group in descriptions.items()
    }
    if name is None:
        return {kind: list(group) if name_only else group for kind, group in catalog.items()}
    entries = catalog["models"] | catalog["corpora"]
    if name not in entries:
        raise ValueError(f"name={name!r} is not available; the choices are {', '.join(entries)}")
    return entries[name]


def load(name: str, return_path: bool = False) -> Any:
    """Load a model or corpus. A copy that gensim downloaded to `BASE_DIR` is used if it exists.

    Args:
        name: A name that `info` lists.
        return_path: Return the path of the file instead. A model's is in word2vec's format.

    Returns:
        `KeyedVectors`, an iterable of sentences, or a path.

    Raises:
        ValueError: If `name` is unknown.
        OSError: If the download fails.
    """
    path = Path(BASE_DIR, name, info(name)["file_name"])
    with translate_file_errors():
        if name in MODELS and not return_path:
            return convert_vectors(load_vectors(path if path.exists() else name), KeyedVectors)
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            url = f"{DOWNLOAD_BASE_URL}/{name}/{path.name}"
            with utils.open(url, "rb") as source, open_output(path) as file:
                shutil.copyfileobj(source, file)
    return str(path) if return_path else Dataset(str(path))
