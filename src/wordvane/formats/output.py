"""Helpers for writers: validation of words, chunked writes and compression."""

import os
import re
import zipfile
from collections.abc import Buffer, Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import BinaryIO, cast

from wordvane.exceptions import FileError
from wordvane.formats.source import MAX_WORD_BYTES
from wordvane.formats.vectors_builder import make_row_chunks
from wordvane.io.atomic import atomic_write
from wordvane.io.file_types import COMPRESSION_EXTENSIONS
from wordvane.utils.formatting import format_preview
from wordvane.utils.parallel import parallel_map
from wordvane.utils.progress import track_progress
from wordvane.utils.types import PathLike
from wordvane.vectors.packed_words import decode_word
from wordvane.vectors.vectors import Vectors

COMPRESSION_SUFFIXES = tuple(f".{extension}" for extension in COMPRESSION_EXTENSIONS)


def split_compression_suffix(path: PathLike) -> tuple[str, str]:
    """Return `path` without its compression suffix, and that suffix in lowercase (or "")."""
    stem, suffix = os.path.splitext(path)
    if suffix.lower() in COMPRESSION_SUFFIXES:
        return stem, suffix.lower()
    return os.fspath(path), ""


def encode_words(
    vectors: Vectors, path: PathLike, forbidden: bytes | None = None, description: str = ""
) -> list[bytes]:
    """Encode the vocabulary as UTF-8, checking that the output format can store each word.

    Args:
        vectors: The model to write.
        path: The output file, for error messages.
        forbidden: A regular expression that no word may contain.
        description: The words that `forbidden` matches, for error messages.

    Raises:
        FileError: If a word matches `forbidden` or is longer than `MAX_WORD_BYTES`.
    """
    words = vectors.vocabulary.packed.to_bytes_list()
    if forbidden is not None:
        reject_words(path, list(filter(re.compile(forbidden).search, words)), description)
    overlong_words = [word for word in words if len(word) > MAX_WORD_BYTES]
    reject_words(path, overlong_words, f"words longer than {MAX_WORD_BYTES:,} bytes")
    return words


def reject_words(path: PathLike, invalid_words: list[bytes], description: str) -> None:
    """Raise FileError if there are any `invalid_words`, which `description` characterizes."""
    if invalid_words:
        examples = format_preview(list(map(decode_word, invalid_words[:6])))
        raise FileError(
            f"cannot write {path}: this format cannot store {description}, such as {examples} "
            f"({len(invalid_words):,} in total); a .safetensors file can store any word"
        )


def reject_all_quoted(path: PathLike, words: list[bytes]) -> None:
    """Raise FileError if every word is quoted: a reader would strip the quotes as R's."""
    if all(word.startswith(b'"') for word in words):
        reject_words(path, words, "a vocabulary of only quoted words")


def write_row_chunks(
    file: BinaryIO, row_count: int, dimensions: int, serialize_chunk: Callable[[slice], Buffer]
) -> None:
    """Serialize chunks of rows in parallel and write them in order."""
    chunks = make_row_chunks(row_count, dimensions)
    with track_progress("Writing", len(chunks)) as advance:
        for data in parallel_map(serialize_chunk, chunks):
            file.write(data)
            advance()


@contextmanager
def open_output(path: PathLike, *, fsync: bool = True) -> Iterator[BinaryIO]:
    """Open `path` for an atomic write, compressed according to its suffix.

    No timestamp is stored, so the output is reproducible. `fsync` is as in `atomic_write`.
    """
    uncompressed_path, suffix = split_compression_suffix(path)
    with atomic_write(path, fsync=fsync) as file, ExitStack() as exit_stack:
        if suffix == ".zip":
            entry = zipfile.ZipInfo(os.path.basename(uncompressed_path))
            entry.compress_type = zipfile.ZIP_DEFLATED
            archive = exit_stack.enter_context(zipfile.ZipFile(file, "w"))
            member = exit_stack.enter_context(archive.open(entry, "w", force_zip64=True))
            yield cast(BinaryIO, member)
        elif suffix:
            yield exit_stack.enter_context(_open_compressor(file, suffix))
        else:
            yield file


def _open_compressor(file: BinaryIO, suffix: str) -> BinaryIO:
    # Python can be built without any of these codecs, so each is imported on demand.
    match suffix:
        case ".gz":
            import gzip

            return cast(BinaryIO, gzip.GzipFile("", "wb", compresslevel=6, fileobj=file, mtime=0))
        case ".bz2":
            import bz2

            return cast(BinaryIO, bz2.open(file, "wb"))
        case ".xz":
            import lzma

            return cast(BinaryIO, lzma.open(file, "wb"))
        case ".zst":
            from compression import zstd

            options: dict[int, int] = {zstd.CompressionParameter.checksum_flag: True}
            return cast(BinaryIO, zstd.open(file, "wb", options=options))
    raise ValueError(f"no compressor for suffix {suffix!r}")
