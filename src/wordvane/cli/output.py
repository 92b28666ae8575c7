"""The output of a command: validated before a long job, and saved elsewhere if writing fails."""

import os
import tempfile
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import wordvane
from wordvane.cli.console import print_json, print_status, print_table
from wordvane.exceptions import FileError, WordvaneError
from wordvane.io.atomic import SavedToFallbackError, check_writable, make_fallback_path
from wordvane.results import TabularResult, format_composed_note, mark_composed_words
from wordvane.utils.types import PathLike

if TYPE_CHECKING:
    from wordvane import Classifier, Corpus, Counts, Vectors
    from wordvane.formats.registry import WritableFormatName


def check_output(
    path: str,
    kind: Literal["vectors", "corpus", "counts", "classifier"] = "vectors",
    inputs: Iterable[str | None] = (),
    format: WritableFormatName | None = None,
) -> None:
    """Raise now the error that `save` would raise for `path`, or if `path` is among `inputs`."""
    from wordvane.formats.api import resolve_output_format
    from wordvane.formats.registry import FORMATS
    from wordvane.io.safetensors_file import check_native_extension

    if kind == "vectors":
        if FORMATS[resolve_output_format(path, format)].is_directory:
            return
    else:
        check_native_extension(path)
    check_writable(path, inputs)


def save_result(
    result: Vectors | Counts | Corpus | Classifier,
    path: str,
    format: WritableFormatName | None = None,
) -> None:
    """Save `result`, or else save a native file elsewhere and name that in the error."""
    try:
        _save(result, path, format)
    except SavedToFallbackError:
        raise
    except WordvaneError as error:
        output_directory, file_name = os.path.split(os.path.abspath(os.path.expanduser(path)))
        native_name = f"{file_name.split('.')[0]}.safetensors"
        for directory in (output_directory, os.curdir, tempfile.gettempdir()):
            fallback_path = make_fallback_path(os.path.join(directory, native_name))
            try:
                _save_privately(result, fallback_path)
            except FileError, OSError:
                continue
            raise SavedToFallbackError(
                *error.args, f"; the result was saved as {fallback_path}"
            ) from error
        raise


def _save_privately(result: Vectors | Counts | Corpus | Classifier, path: Path) -> None:
    """Save a new file that only its owner can read, since its directory may be a shared one."""
    path.touch(mode=0o600, exist_ok=False)  # An atomic write keeps the mode of an existing file.
    try:
        _save(result, path, None)
    except BaseException:
        path.unlink()
        raise


def _save(
    result: Vectors | Counts | Corpus | Classifier,
    path: PathLike,
    format: WritableFormatName | None,
) -> None:
    if isinstance(result, wordvane.Vectors):
        wordvane.save(result, path, format=format)
    else:
        result.save(path)


def write_result(
    result: TabularResult,
    *,
    json: bool,
    output: str | None = None,
    to_json: Callable[[], object] | None = None,
) -> None:
    """Write the machine-readable forms of a result, and report its out-of-vocabulary words.

    Args:
        result: The result.
        json: Whether to print it as JSON.
        output: A CSV or TSV file to save it to.
        to_json: Returns the value to print as JSON, if that is not `result.table()`.
    """
    if output is not None:
        result.save(output)
    report_composed_words(getattr(result, "composed", ()))
    if json:
        print_json((to_json or result.table)())


def report_composed_words(words: Sequence[str]) -> dict[str, object]:
    """Print a note about vectors composed from n-grams, and return the same as JSON fields."""
    if not words:
        return {}
    print_status(f"note: {format_composed_note(words)}")
    return {"composed": True, "composed_words": list(words)}


def print_word_table(
    rows: Iterable[Sequence[Any]], composed: Sequence[str], header: Sequence[str] = ()
) -> None:
    """Print rows that start with a word, marking the words that are in `composed`."""
    print_table([[*mark_composed_words([word], composed), *cells] for word, *cells in rows], header)


def print_records(records: Sequence[dict[str, Any]], columns: Sequence[str]) -> None:
    """Print some columns of the rows of a result's `table()`."""
    print_table([[record[column] for column in columns] for record in records], columns)
