"""File discovery: expanding paths, globs and URLs, and distinguishing paths from texts."""

import glob
import itertools
import os
import posixpath
import re
import stat
import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, TypeGuard

from wordvane.exceptions import FileError, SettingError
from wordvane.io.file_types import COMPRESSION_EXTENSIONS, TABLE_EXTENSIONS
from wordvane.io.streams import (
    STANDARD_INPUT,
    get_filesystem,
    get_url_path,
    is_http_url,
    is_url,
    wrap_read_errors,
)
from wordvane.utils.types import PathLike

# The size of a stream that can only be read sequentially. It exceeds every shard size.
UNKNOWN_SIZE = sys.maxsize

# A string with one of these extensions is taken as a path even if no such file exists.
_PATH_EXTENSIONS = (
    *("txt", "text", "md", "docx", "pdf", "htm", "html", "xml", "srt", "conllu", "safetensors"),
    *TABLE_EXTENSIONS,
    *COMPRESSION_EXTENSIONS,
)
_URL = re.compile(r"(?i)[a-z][\w+:-]*://\S+")
_PATH_WITH_SEPARATOR = r"\S*/\*\S*|[!-~]{0,250}[/\\]\w[!-~]{0,250}"
_PATH = re.compile(rf"(?i).{{1,250}}\.(?:{'|'.join(_PATH_EXTENSIONS)})|{_PATH_WITH_SEPARATOR}")
# Distillation caches the output of its teacher next to the checkpoint.
_TEACHER_CACHE_FILE = re.compile(r"\.teacher[/\\][0-9a-f]{32}\.safetensors$")
_SYSTEM_FILE_NAMES = {"thumbs.db", "desktop.ini", "__macosx"}


class SourceFile(NamedTuple):
    """One file of a corpus.

    Attributes:
        location: The path or URL to open.
        size: The stored size in bytes, or `UNKNOWN_SIZE`.
        path: The POSIX path relative to the common parent directory of all files.
        is_named: Whether the user named this file, as opposed to its directory or a glob.
        joined_fields: The (name, value) pairs from a metadata table.
    """

    location: str
    size: int
    path: str = ""
    is_named: bool = False
    joined_fields: tuple[tuple[str, str], ...] = ()

    @property
    def fields(self) -> dict[str, str]:
        """The metadata fields of the file's documents."""
        # A file name that is not UTF-8 contains surrogates, which Arrow cannot store.
        path = self.path.encode(errors="replace").decode()
        directory, _, name = path.rpartition("/")
        return {"path": path, "folder": directory or ".", "name": name, **dict(self.joined_fields)}


def is_path(item: object) -> TypeGuard[PathLike]:
    """Return whether `item` is an existing path, or has the form of a path or URL."""
    if not isinstance(item, str):
        return isinstance(item, os.PathLike)
    if _URL.fullmatch(item) or _PATH.fullmatch(item):
        return True
    return item.strip(". /") != "" and os.path.exists(item)


def are_sentences(items: Sequence[object]) -> bool:
    """Return whether path-like `items` are really sentences, such as "see notes.txt"."""
    space_count = sum(str(item).count(" ") for item in items)
    # One space in a single item is more likely a misspelled file name.
    min_space_count = 2 if len(items) == 1 else 1
    return space_count >= min_space_count and not any(
        not isinstance(item, str) or _URL.fullmatch(item) or os.path.exists(item) or glob.glob(item)
        for item in items
    )


def check_not_file_names(texts: Sequence[object]) -> None:
    """Raise `SettingError` if there are several `texts` and each is the name of a file."""
    if len(texts) > 1 and all(
        isinstance(text, str) and _PATH.fullmatch(text) and os.path.isfile(text) for text in texts
    ):
        raise SettingError(
            f"expected texts, but got the names of files, such as {texts[0]!r}: read the files "
            "first or, to train on them, pass the names as a plain list"
        )


def list_files(locations: Sequence[str]) -> list[SourceFile]:
    """Expand `locations` to files with relative paths, in a reproducible order.

    A file inside one of the listed directories is returned once, even if it is also listed itself,
    as in the output of a recursive glob. Any other repeated file is kept.
    """
    file_lists = list(map(expand_location, locations))
    files = list(itertools.chain.from_iterable(file_lists))
    directories = filter(os.path.isdir, map(os.path.expanduser, locations))
    prefixes = tuple(posixpath.join(_to_absolute_path(path), "") for path in directories)
    absolute_paths = [_to_absolute_path(file.location) for file in files]
    relative_paths = _to_relative_paths(absolute_paths, prefixes)
    if len(locations) > 1:
        roots = [
            _get_root(location, file, prefixes)
            for location, location_files in zip(locations, file_lists, strict=True)
            for file in location_files
        ]
        relative_paths = _drop_parent_directories(relative_paths, absolute_paths, roots)
    unique_files: dict[str | int, SourceFile] = {}
    for index, (file, path) in enumerate(zip(files, absolute_paths, strict=True)):
        key = path if path.startswith(prefixes) else index
        unique_files[key] = file._replace(path=relative_paths[index])
    return list(unique_files.values())


def list_archive_files(archive: SourceFile, member_names: Iterable[str]) -> list[SourceFile]:
    """Return the non-hidden members of a zip archive, in the order of a directory listing."""
    names = [name for name in member_names if not any(map(_is_hidden, name.split("/")))]
    names.sort(key=lambda name: name.split("/"))
    return [
        SourceFile(location=f"{archive.location}/{name}", size=UNKNOWN_SIZE, path=path)
        for name, path in zip(names, _to_relative_paths(names), strict=True)
    ]


def expand_location(location: str) -> list[SourceFile]:
    """List the files of one path, directory, glob or URL. Raise `FileError` if there are none."""
    if location == STANDARD_INPUT:
        return [SourceFile(location=location, size=UNKNOWN_SIZE, is_named=True)]
    with wrap_read_errors(location):
        files = _list_remote(location) if _URL.match(location) else _list_local(location)
    is_directory = os.path.isdir(location)
    if not files:
        if is_directory:
            raise FileError(f"{location!r:.200} contains no files")
        hint = "; to pass text itself, put it in a list" if " " in location else ""
        raise FileError(f"{location!r:.200} is not a file or directory{hint}")
    has_same_name = os.path.basename(files[0].location) == os.path.basename(location)
    if len(files) == 1 and has_same_name and not is_directory:
        return [files[0]._replace(is_named=True)]
    return files


def _to_relative_paths(paths: Sequence[str], directories: Sequence[str] = ()) -> list[str]:
    """Make `paths` relative to the deepest directory that contains them and `directories`."""
    common_depth = 0
    parents = [path.split("/")[:-1] for path in itertools.chain(paths, directories)]
    for names in zip(*parents, strict=False):
        if len(set(names)) > 1:
            break
        common_depth += 1
    return [path.split("/", common_depth)[-1] for path in paths]


def _get_root(location: str, file: SourceFile, directories: Sequence[str]) -> str:
    """Return the outermost given directory of `file`, or else `location` up to any wildcard."""
    path = _to_absolute_path(file.location)
    if enclosing_directories := list(filter(path.startswith, directories)):
        return min(enclosing_directories).removesuffix("/")
    if file.is_named:
        return path
    names = _to_absolute_path(os.path.expanduser(location)).rstrip("/").split("/")
    return "/".join(itertools.takewhile(lambda name: not glob.has_magic(name), names))


def _drop_parent_directories(
    relative_paths: list[str], absolute_paths: list[str], roots: list[str]
) -> list[str]:
    """Start each path at its root, since the directories above could reveal a user's name.

    Those directories stay only as far as they tell roots apart, or sort the given files into
    groups, as in pos/1.txt and neg/2.txt.
    """
    root_paths = {tuple(root.split("/")) for root in roots}
    parent_paths = {names[:-1] for names in root_paths}
    are_siblings = all(path.count("/") <= 1 for path in relative_paths)
    if roots == absolute_paths and (are_siblings or len(parent_paths) < len(root_paths)):
        root_depth = 1 + _find_unique_depth(parent_paths)
    else:
        root_depth = _find_unique_depth(root_paths)
    return [
        "/".join(relative_path.split("/")[root.count("/") - path.count("/") - root_depth :])
        for relative_path, path, root in zip(relative_paths, absolute_paths, roots, strict=True)
    ]


def _find_unique_depth(paths: set[tuple[str, ...]]) -> int:
    """Return the number of trailing components that is needed to tell `paths` apart."""
    return next(
        depth
        for depth in itertools.count(1)
        if len({path[-depth:] for path in paths}) == len(paths)
    )


def _to_absolute_path(location: str) -> str:
    if is_url(location):
        return get_url_path(location)
    return os.path.abspath(location).replace(os.sep, "/")


def _list_local(location: str) -> list[SourceFile]:
    path = os.path.expanduser(location)
    matches = [path] if os.path.exists(path) else glob.glob(path, recursive=True)
    files = {file for file in _walk_paths(matches) if not _TEACHER_CACHE_FILE.search(file.location)}
    return sorted(files, key=lambda file: file.location.split(os.sep))


def _walk_paths(paths: Iterable[str]) -> Iterator[SourceFile]:
    for path in paths:
        status = os.stat(path)
        if stat.S_ISDIR(status.st_mode):
            names = itertools.filterfalse(_is_hidden, os.listdir(path))
            yield from _walk_paths(os.path.join(path, name) for name in names)
        else:
            size = status.st_size if stat.S_ISREG(status.st_mode) else UNKNOWN_SIZE
            yield SourceFile(location=path, size=size)


def _list_remote(location: str) -> list[SourceFile]:
    filesystem, path = get_filesystem(location)
    if is_http_url(location) or "::" in location:
        return [SourceFile(location=location, size=UNKNOWN_SIZE)]
    matches = filesystem.glob(path) if glob.has_magic(path) else [path]
    files = {
        SourceFile(location=filesystem.unstrip_protocol(name), size=details["size"])
        for match in matches
        for name, details in filesystem.find(match, detail=True).items()
        if not any(map(_is_hidden, name.removeprefix(match).split("/")))
    }
    return sorted(files, key=lambda file: file.location.split("/"))


def _is_hidden(name: str) -> bool:
    """Return whether `name` is a dotfile, an Office lock file or operating system metadata."""
    return name.startswith((".", "~$")) or name.lower() in _SYSTEM_FILE_NAMES
