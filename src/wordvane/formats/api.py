"""`load` and `save`, which dispatch to the readers and writers in the format registry."""

import importlib
import os
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any, Unpack

from wordvane.exceptions import Option, SettingError
from wordvane.formats.detection import detect_format
from wordvane.formats.registry import (
    FORMATS,
    PRECISIONS,
    WRITABLE_FORMATS,
    Precision,
    WritableFormatName,
)
from wordvane.formats.resolution import resolve_model_location
from wordvane.formats.source import (
    LoadConfig,
    ModelFile,
    check_path,
    make_load_config,
    open_model_file,
)
from wordvane.formats.tokenizer_sidecar import apply_tokenizer_sidecar, write_tokenizer_sidecar
from wordvane.io.atomic import check_writable
from wordvane.io.safetensors_file import check_native_extension
from wordvane.options.loading import LoadOptions
from wordvane.options.schema import validate_options
from wordvane.results import TabularResult
from wordvane.utils.progress import warn
from wordvane.utils.types import PathLike
from wordvane.utils.validation import check_choice
from wordvane.vectors.vectors import Vectors

if TYPE_CHECKING:
    from wordvane.cooccurrence.counts import Counts
    from wordvane.corpus.corpus import Corpus


def load(source: PathLike, **options: Unpack[LoadOptions]) -> Vectors:
    """Load word embeddings from a file, a directory, a URL or a model hub.

    The format and any compression are detected from the content. No code in a file is executed.

    Args:
        source: A file, a directory, a URL, a name listed by `models`, or "hf:owner/repo", which
            may be followed by "@revision" and "/file".
        **options: Any of the following.

            - `limit`: Read only the first `limit` words.
            - `words`: Read only these words, in the file's order. One warning lists those that
              are missing.
            - `format`: The name of a format, for a file whose content is ambiguous.
            - `member`: The file to read from a zip archive that contains several. For a Doc2Vec
              model, "documents" or "words".
            - `vocabulary`: The vocabulary file of a matrix without words, if it is not in the
              same directory under a conventional name.
            - `encoding`: The encoding of the words, if it is neither UTF-8 nor marked by a BOM.
            - `verify`: Verify the checksum of a native file of any size, which reads all of it.
            - `mmap`: Verify a native file and memory-map it, so that separately started processes
              share one copy. No program may then overwrite the file in place; `save` does not.
            - `column`: A table's word column, by name or by 1-based number.
            - `sheet`: The sheet of a workbook: its name, or its number from 1.
            - `vector_columns`: A table's column of lists, or its first and last dimension
              columns, as in "V1:V300".

    Returns:
        The embeddings, with a float32 matrix of shape (word_count, dimensions).

    Raises:
        FileError: If the file is missing, corrupt or of an unknown format, or contains none of
            `words`.
        SettingError: If an option is invalid.
        ResourceError: If the requested rows do not fit in memory.
    """
    config = make_load_config(validate_options(LoadOptions, options, "load"))
    if config.mmap and config.is_partial:
        raise SettingError(Option("mmap", True), " cannot be combined with limit= or words=")
    with open_source(source, config) as file:
        format_name = detect_format(file)
        if config.mmap and format_name != "native":
            raise SettingError(
                Option("mmap", True),
                f" requires a native file, but {file.name} is {format_name}: convert it first",
            )
        return read_vectors(file, format_name)


def save(
    vectors: "Vectors | Counts | Corpus",  # noqa: UP037  (inspect.signature would evaluate it)
    path: PathLike,
    *,
    format: WritableFormatName | None = None,
    precision: Precision = "float32",
) -> None:
    """Save embeddings, co-occurrence counts or a corpus.

    The write is atomic: an existing file is replaced only if it succeeds.

    Args:
        vectors: The object to save.
        path: The output file. A final .gz, .bz2, .xz, .zst or .zip selects compression.
        format: The name of a format. By default the extension selects it: .txt and .vec (word2vec
            text), .bin (word2vec binary), .npz, .parquet, .csv or .tsv (projector). Any other
            extension selects the native format, unless it belongs to another program, as .kv does.
            "model2vec" writes a directory for model2vec and sentence-transformers.
        precision: "float16" or "int8" quantizes a native file to a half or a quarter of the size.

    Raises:
        SettingError: If `format`, `precision` and the extension are invalid or incompatible.
        FileError: If `path` cannot be written, or the format cannot store one of the words.
    """
    if not isinstance(vectors, Vectors):
        from wordvane.cooccurrence.counts import Counts
        from wordvane.corpus.corpus import Corpus

        type_name = type(vectors).__name__
        if not isinstance(vectors, Corpus | Counts | TabularResult):
            raise SettingError(f"vectors must be Vectors, Counts or a Corpus, not {type_name}")
        if format not in (None, "native"):
            raise SettingError(Option("format", format), f" applies to Vectors, not {type_name}")
        if precision != "float32":
            raise SettingError(
                Option("precision", precision), f" applies to Vectors, not {type_name}"
            )
        vectors.save(path)
        return
    output_format = FORMATS[resolve_output_format(path, format, precision)]
    assert output_format.writer is not None
    write: Callable[..., None] = _import_function(output_format.writer)
    if output_format.name == "native":
        write(vectors, path, precision=precision)
    else:
        write(vectors, path)
        if not output_format.is_directory:
            write_tokenizer_sidecar(vectors, path)
    if vectors.subwords is not None and not output_format.has_ngrams:
        warn(
            f"{path} stores the word vectors but not the n-grams for out-of-vocabulary words; "
            "to keep those, save a .safetensors file or use ",
            Option("format", "fasttext"),
        )


def resolve_output_format(path: PathLike, format: str | None, precision: str = "float32") -> str:
    """Validate the arguments of `save` and return the name of the format that it would write."""
    from wordvane.formats.output import split_compression_suffix

    check_path("path", path)
    check_choice("precision", precision, PRECISIONS)
    uncompressed_path, compression_suffix = split_compression_suffix(path)
    if format is None:
        format = _infer_output_format(uncompressed_path, is_compressed=bool(compression_suffix))
    check_choice("format", format, WRITABLE_FORMATS)
    if format != "native" and precision != "float32":
        raise SettingError(
            Option("precision", precision),
            f" requires the native .safetensors format, not {format}",
        )
    if compression_suffix and not FORMATS[format].can_compress:
        raise SettingError(
            f"the {format} format does not support compression: "
            f"remove {compression_suffix} from {path}"
        )
    if FORMATS[format].is_directory:
        from wordvane.formats.model2vec import check_model2vec_directory

        check_model2vec_directory(path)
    else:
        check_writable(path)
    return format


def open_source(source: PathLike, options: LoadConfig) -> AbstractContextManager[ModelFile]:
    """Resolve and open anything that `load` accepts as `source`."""
    location, options = resolve_model_location(check_path("source", source), options, read_vectors)
    return open_model_file(location, options)


def read_vectors(file: ModelFile, format_name: str | None = None) -> Vectors:
    """Read an open file with the reader of `format_name`, which is detected by default."""
    reader_name = FORMATS[format_name or detect_format(file)].reader
    read: Callable[[ModelFile], Vectors] = _import_function(reader_name)
    vectors = read(file)
    if vectors.tokenizer_config is not None:
        return vectors
    return apply_tokenizer_sidecar(vectors, file.location.path)


def _infer_output_format(uncompressed_path: str, *, is_compressed: bool) -> str:
    extension = os.path.splitext(uncompressed_path)[1].lower()
    for name in WRITABLE_FORMATS:
        if extension in FORMATS[name].extensions:
            return name
    if is_compressed and not extension:
        return "word2vec-text"
    check_native_extension(uncompressed_path)
    return "native"


def _import_function(qualified_name: str) -> Any:
    """Import a reader or writer on first use, so that its dependencies load only if needed."""
    module_name, function_name = qualified_name.rsplit(".", 1)
    return getattr(importlib.import_module(f"wordvane.formats.{module_name}"), function_name)
