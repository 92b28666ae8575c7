"""The endpoints with which the page opens a file, which is kept in memory."""

import io
import re
import secrets
import weakref
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import islice
from typing import NamedTuple

import fsspec
import numpy as np
from python_calamine import CalamineWorkbook

import wordvane
from wordvane.corpus.corpus import Corpus
from wordvane.corpus.date_parsing import AMBIGUOUS
from wordvane.exceptions import FileError, Option, SettingError, WordvaneError
from wordvane.explorer.field_choices import describe_fields
from wordvane.explorer.protocol import (
    JsonObject,
    format_preview,
    parse_optional_string,
    parse_string,
)
from wordvane.explorer.session import CorpusInput, is_missing
from wordvane.explorer.workspace import Workspace, create_workspace
from wordvane.io.file_types import FileType, has_table_extension
from wordvane.io.streams import (
    ensure_seekable,
    list_zip_members,
    open_input,
    open_zip,
    wrap_read_errors,
)
from wordvane.io.tables.columns import to_strings
from wordvane.io.tables.readers import open_table
from wordvane.options.corpus import ReadCorpusOptions
from wordvane.utils.progress import collect_warnings, suppress_reporting

MAX_UPLOAD_BYTES = 200_000_000
MAX_UNPACKED_BYTES = 1_000_000_000
_PREVIEW_ROW_COUNT = 8
_PREVIEW_TEXT_LENGTH = 300
# These would make a location a path, a glob or a chain of URLs.
_UNSAFE_NAME_CHARACTERS = re.compile(r"[/\\:*?\[\]#\x00-\x1f]|^[.~]")


class _Preview(NamedTuple):
    """A file as read with one `column` and `sheet`. `columns` is empty unless it is a table."""

    corpus: Corpus
    column: str | None
    columns: list[str]
    warnings: list[str]


class _Upload(str):
    """The `memory://` URL of an uploaded file, which is deleted with this object."""

    def __new__(cls, name: str, content: bytes) -> _Upload:
        directory = f"memory:///{secrets.token_hex(8)}"
        upload = super().__new__(cls, f"{directory}/{_UNSAFE_NAME_CHARACTERS.sub('_', name)}")
        filesystem = fsspec.filesystem("memory")
        filesystem.pipe_file(str(upload), content)
        weakref.finalize(upload, filesystem.rm, directory, recursive=True)
        return upload


class UploadApi:
    """Handlers that receive a file, preview it and open it. A new upload replaces the last.

    Args:
        options: The resource options with which to read the file.
    """

    def __init__(self, options: ReadCorpusOptions) -> None:
        self.max_bytes = MAX_UPLOAD_BYTES
        self._options = options
        self._upload_id = ""
        self._name = ""
        self._location: _Upload | None = None
        self._previews: dict[tuple[str, str | None, str | None], _Preview] = {}

    def store_file(self, name: str, content: bytes) -> JsonObject:
        """Handle `upload`: keep a file, and return the id by which other requests name it."""
        if not name:
            raise SettingError("name must be the name of the file, not ''")
        _check_unpacked_size(name, content)
        self._upload_id, self._name = secrets.token_hex(8), name
        self._location = _Upload(name, content)
        return {"upload": self._upload_id}

    def preview_file(
        self,
        upload: object,
        column: object = None,
        sheet: object = None,
        field_types: object = None,
    ) -> JsonObject:
        """Handle `preview`: return the first documents, and the type of each field."""
        location = self._get_location(upload)
        column, sheet = (
            parse_optional_string("column", column),
            parse_optional_string("sheet", sheet),
        )
        key = self._upload_id, column, sheet
        with _hide_directory(location):
            preview = self._previews.get(key) or self._read_preview(location, column, sheet)
            self._previews = {key: preview}
            sheets = _list_sheets(location)
        documents = preview.corpus.documents.with_field_types(_parse_field_types(field_types))
        rows = documents.rows(np.arange(min(len(documents), _PREVIEW_ROW_COUNT)))
        texts = islice(preview.corpus.texts(), len(rows))
        excluded = describe_fields(documents)["excluded"]
        assert isinstance(excluded, dict)
        return {
            "column": preview.column,
            "columns": preview.columns,
            "sheets": sheets,
            "documents": len(documents),
            "warnings": preview.warnings,
            "fields": [
                {
                    "name": name,
                    "type": schema.type,
                    "is_ambiguous": schema.notation == AMBIGUOUS,
                    "exclusion": excluded.get(name),
                }
                for name, schema in documents.infer_schemas().items()
            ],
            "rows": [
                {
                    "text": text[:_PREVIEW_TEXT_LENGTH],
                    "values": [None if is_missing(value) else value for value in row.values()],
                }
                for text, row in zip(texts, rows, strict=True)
            ],
        }

    def open_file(
        self, upload: object, column: object, sheet: object, field_types: object
    ) -> Workspace:
        """Read the file as a corpus, with the options that the user confirmed."""
        location, options = self._get_location(upload), self._options.copy()
        if column is not None:
            options["column"] = parse_string("column", column)
        if sheet is not None:
            options["sheet"] = parse_string("sheet", sheet)
        if types := _parse_field_types(field_types):
            options["field_types"] = types
        with _hide_directory(location), collect_warnings() as warnings:
            corpus = wordvane.read_corpus(location, **options)
        self._previews = {}
        corpus_input = CorpusInput(corpus, source=location, locations=[self._name], options=options)
        messages = [_remove_directory(message, location) for message in warnings]
        return create_workspace([], [], corpus_input, messages)

    def _get_location(self, upload: object) -> _Upload:
        if self._location is None or upload != self._upload_id:
            raise SettingError(
                f"upload={format_preview(upload)} is not the latest file; choose the file again"
            )
        return self._location

    def _read_preview(self, location: str, column: str | None, sheet: str | None) -> _Preview:
        def read_file(column: str | None, columns: list[str]) -> _Preview:
            options = self._options.copy()
            options.update({"column": column, "sheet": sheet})
            with collect_warnings() as warnings:
                corpus = wordvane.read_corpus(location, **options)
            messages = [_remove_directory(message, location) for message in warnings]
            return _Preview(corpus, column, columns, messages)

        try:
            return read_file(None, [])
        except WordvaneError as error:
            if Option("column") not in error.args:
                raise
        word_counts = _count_words_by_column(location, sheet)
        return read_file(column or max(word_counts, key=word_counts.__getitem__), list(word_counts))


def _check_unpacked_size(name: str, content: bytes) -> None:
    if not zipfile.is_zipfile(io.BytesIO(content)):
        return
    with wrap_read_errors(name), zipfile.ZipFile(io.BytesIO(content)) as archive:
        size = sum(member.file_size for member in archive.infolist())
    if size > MAX_UNPACKED_BYTES:
        raise FileError(
            f"{name} unpacks to {size:,} bytes, but the limit is {MAX_UNPACKED_BYTES:,}; "
            "start the explorer with --corpus instead"
        )


def _count_words_by_column(location: str, sheet: str | None) -> dict[str, int]:
    """Count the distinct words in the first rows of each column, in an archive of its first table.

    A column without a unique name is named by its number.
    """
    member = None
    with open_input(location, keep_zip=True) as stream, ExitStack() as stack:
        if stream.file_type is FileType.ZIP:
            archive = stack.enter_context(
                open_zip(ensure_seekable(stream, location, stack), location)
            )
            names = list_zip_members(archive)
            member = next(filter(has_table_extension, names), names[0])
    with (
        suppress_reporting(),
        open_input(location, member, keep_zip=member is None) as stream,
        open_table(stream, stream.location, sheet=sheet, min_columns=1) as table,
    ):
        names = table.column_names
        return {
            name if name and names.count(name) == 1 else str(number): len(
                set(re.findall(r"[^\W\d]+", " ".join(to_strings(cells))))
            )
            for number, (name, cells) in enumerate(zip(names, table.sample, strict=True), 1)
        }


def _list_sheets(location: str) -> list[str]:
    with open_input(location, keep_zip=True) as stream, wrap_read_errors(location):
        if stream.file_type is not FileType.WORKBOOK:
            return []
        return CalamineWorkbook.from_filelike(stream).sheet_names


def _parse_field_types(value: object) -> dict[str, str]:
    if not isinstance(value, dict | None):
        raise SettingError(f"field_types must be an object, not {format_preview(value)}")
    items = (value or {}).items()
    return {name: parse_string(f"field_types[{name!r}]", field_type) for name, field_type in items}


def _remove_directory(message: str, location: str) -> str:
    return message.replace(f"{location.rpartition('/')[0]}/", "")


@contextmanager
def _hide_directory(location: str) -> Iterator[None]:
    """Make the errors in the context name the file as the user knows it."""
    try:
        yield
    except WordvaneError as error:
        error.args = tuple(
            _remove_directory(fragment, location) if isinstance(fragment, str) else fragment
            for fragment in error.args
        )
        raise
