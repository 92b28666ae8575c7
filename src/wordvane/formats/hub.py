"""Download of pretrained models, mostly from Hugging Face, and their cache as native files."""

import hashlib
import posixpath
import re
import urllib.parse
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import huggingface_hub
from huggingface_hub import constants, errors

from wordvane.exceptions import FileError, SettingError
from wordvane.formats.native import write_native
from wordvane.formats.registry import MODEL_FILE_NAMES, MODELS
from wordvane.formats.source import FileLocation, LoadConfig, ModelFile, open_model_file
from wordvane.io.file_types import COMPRESSION_EXTENSIONS
from wordvane.io.streams import MissingFileError, is_url, wrap_read_errors
from wordvane.utils.progress import log_info
from wordvane.vectors.vectors import Vectors

_ADDRESS_PATTERN = re.compile(
    r"hf:(?P<repository>[\w.-]+/[\w.-]+)(?:@(?P<revision>[^/]+))?"
    r"(?:/(?P<file>.*?)(?:@(?P<trailing_revision>[^/@.]+|v?[\d.]+))?)?"
)
_VECTOR_FILE_PATTERN = re.compile(
    r".*\.(model|kv|bin|ftz|vec|txt|npz|parquet|safetensors|zip)"
    rf"(\.({'|'.join(COMPRESSION_EXTENSIONS)}))?"
)
_MAX_LISTED_FILES = 20
# The hub's client passes its timeouts to poll(), which overflows above 24 days.
_MAX_TIMEOUT_SECONDS = 24 * 60 * 60

constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, _MAX_TIMEOUT_SECONDS)
constants.HF_HUB_DOWNLOAD_TIMEOUT = min(constants.HF_HUB_DOWNLOAD_TIMEOUT, _MAX_TIMEOUT_SECONDS)


class _HubAddress(NamedTuple):
    repository: str
    revision: str | None
    file: str | None


def get_cache_path(name: str, options: LoadConfig | None = None) -> Path:
    """Return the path of the converted model. It depends on the options that affect parsing."""
    options = options or LoadConfig()
    cache_key = repr(
        (name, options.member, options.format, options.vocabulary, options.encoding or "utf-8")
    )
    if name.startswith("hf:"):
        cache_key += " with its tokenizer"  # invalidates older conversions, which lack it
    digest = hashlib.sha256(cache_key.encode()).hexdigest()[:12]
    stem = re.sub(r"[^A-Za-z0-9.-]+", "_", name)[:100]
    return Path(constants.HF_ASSETS_CACHE) / "wordvane" / f"{stem}-{digest}.safetensors"


def fetch_model(
    name: str, options: LoadConfig, read_vectors: Callable[[ModelFile], Vectors]
) -> tuple[FileLocation, LoadConfig]:
    """Return the cached native file of a model, downloading and converting it if needed.

    A partial load of an uncached model reads the download directly, without converting it.

    Args:
        name: A key of `MODELS` or an "hf:" address.
        options: The options of the load.
        read_vectors: Reads the downloaded file.

    Returns:
        The file's location, and the options that apply to that file.
    """
    cache_path = get_cache_path(name, options)
    if not cache_path.is_file():
        location = download_model(name, options.member)
        if options.is_partial:
            return location, options
        log_info(f"Converting {name}; later runs open {cache_path}.")
        with open_model_file(location, options) as source:
            vectors = read_vectors(source)
        with wrap_read_errors(cache_path):
            cache_path.parent.mkdir(parents=True, exist_ok=True)
        write_native(vectors, cache_path)
    native_options = replace(options, format=None, vocabulary=None, encoding=None)
    return FileLocation(str(cache_path)), native_options


def download_snapshot(name: str, patterns: Sequence[str]) -> Path:
    """Download a repository's files that match `patterns`, or find them in the cache if offline.

    Returns:
        The snapshot directory, whose name is the commit hash.
    """
    address = _parse_address(name)
    with _wrap_hub_errors(name):
        directory = huggingface_hub.snapshot_download(
            address.repository, revision=address.revision, allow_patterns=list(patterns)
        )
    return Path(directory)


def _parse_address(name: str) -> _HubAddress:
    if not (match := _ADDRESS_PATTERN.fullmatch(name)):
        raise SettingError(f"expected hf:owner/repo[@revision][/file], not {name!r}")
    revision = match["revision"] or match["trailing_revision"]
    return _HubAddress(
        repository=match["repository"],
        revision=urllib.parse.unquote(revision) if revision else None,
        file=match["file"],
    )


def download_model(name: str, member: str | None) -> FileLocation:
    """Download the file of a model name or an "hf:" address, without converting it."""
    if name in MODELS:
        name, member = MODELS[name].source, member or MODELS[name].member
        if is_url(name):
            return FileLocation(name, member)
    address = _parse_address(name)
    directory, model_file_name = posixpath.split(address.file or _find_model_file(name, address))

    def download_file(file_name: str) -> str:
        path = posixpath.join(directory, file_name)
        with _wrap_hub_errors(f"hf:{address.repository}/{path}"):
            return str(
                huggingface_hub.hf_hub_download(address.repository, path, revision=address.revision)
            )

    return FileLocation(download_file(model_file_name), member, download_sibling=download_file)


def _find_model_file(name: str, address: _HubAddress) -> str:
    try:
        with _wrap_hub_errors(name):
            files = huggingface_hub.list_repo_files(address.repository, revision=address.revision)
    except FileError:
        if not (files := _list_cached_files(address)):
            raise
    for file_name in MODEL_FILE_NAMES:
        if file_name in files:
            return file_name
    candidates = list(filter(_VECTOR_FILE_PATTERN.fullmatch, files))
    if len(candidates) != 1:
        choices = ", ".join((candidates or files)[:_MAX_LISTED_FILES])
        raise FileError(
            f"{name} has {len(candidates)} vector files; specify {name}/FILE with one of: {choices}"
        )
    return candidates[0]


def _list_cached_files(address: _HubAddress) -> list[str]:
    try:
        # The client rejects a cached snapshot that lacks a requested file, so request none.
        directory = huggingface_hub.snapshot_download(
            address.repository, revision=address.revision, allow_patterns=[], local_files_only=True
        )
    except OSError:
        return []
    return sorted(path.relative_to(directory).as_posix() for path in Path(directory).rglob("*"))


@contextmanager
def _wrap_hub_errors(name: str) -> Iterator[None]:
    with wrap_read_errors(name):
        try:
            yield
        except errors.LocalEntryNotFoundError as error:
            # MissingFileError lets an offline search continue to siblings that are cached.
            cause = "the Hugging Face hub is unreachable or denies access, and it is not cached"
            raise MissingFileError(f"cannot download {name}: {cause}") from error
        except errors.EntryNotFoundError as error:
            raise MissingFileError(f"cannot download {name}: no such file") from error
        except errors.RevisionNotFoundError as error:
            raise FileError(f"cannot download {name}: no such revision") from error
        except errors.RepositoryNotFoundError as error:
            cause = "no such repository, or it requires a login (hf auth login)"
            raise FileError(f"cannot download {name}: {cause}") from error
