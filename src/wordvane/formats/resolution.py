"""Resolution of a path, directory, URL or model name to the file to open."""

import os
from collections.abc import Callable

from wordvane.exceptions import FileError
from wordvane.formats.registry import MODEL_FILE_NAMES, MODELS
from wordvane.formats.source import FileLocation, LoadConfig, ModelFile
from wordvane.io.streams import (
    STANDARD_INPUT,
    MissingFileError,
    get_filesystem,
    is_http_url,
    is_url,
    wrap_read_errors,
)
from wordvane.vectors.vectors import Vectors


def resolve_model_location(
    source: str, options: LoadConfig, read_vectors: Callable[[ModelFile], Vectors]
) -> tuple[FileLocation, LoadConfig]:
    """Find the file that `source` refers to.

    Args:
        source: A file, a directory, a URL, "-", a model name or an "hf:" address.
        options: The options of the load.
        read_vectors: Reads a download so that it can be cached as a native file.

    Returns:
        The file's location, and the options that apply to that file.
    """
    if _is_directory(source):
        return FileLocation(_find_model_file(source), options.member), options
    if is_url(source) or source == STANDARD_INPUT or os.path.exists(os.path.expanduser(source)):
        return FileLocation(source, options.member), options
    if source in MODELS or source.startswith("hf:"):
        from wordvane.formats.hub import fetch_model

        return fetch_model(source, options, read_vectors)
    raise MissingFileError(f"cannot read {source}: no such file, nor a name in wordvane models")


def _is_directory(source: str) -> bool:
    if not is_url(source):
        return os.path.isdir(os.path.expanduser(source))
    if is_http_url(source):  # fsspec reports every web page as a directory
        return source.endswith("/")
    filesystem, path = get_filesystem(source)
    with wrap_read_errors(source):
        return bool(filesystem.isdir(path))


def _find_model_file(directory: str) -> str:
    for file_name in MODEL_FILE_NAMES:
        candidate = f"{directory.rstrip('/')}/{file_name}"
        filesystem, path = get_filesystem(candidate)
        with wrap_read_errors(candidate):
            if filesystem.isfile(path):
                return candidate
    raise FileError(
        f"{directory} is a directory without model.safetensors or spaCy's vectors: specify a "
        "vector file in it or, if it contains text, first create vectors with train"
    )
