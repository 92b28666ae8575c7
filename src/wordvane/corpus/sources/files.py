"""Reading one corpus file: open it, dispatch on its detected type, and yield its text."""

import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack
from dataclasses import replace

from wordvane.corpus.sources.batches import Document, ReadOptions, TextBatch
from wordvane.corpus.sources.discovery import SourceFile, list_archive_files
from wordvane.corpus.sources.metadata_join import filter_corpus_files
from wordvane.corpus.sources.readers.registry import DOCUMENT_READERS, UNSUPPORTED_TYPES
from wordvane.corpus.sources.readers.xml_text import is_tei
from wordvane.corpus.sources.tables import get_expected_names, read_table
from wordvane.corpus.sources.text_files import read_text_file
from wordvane.corpus.storage import detect_saved_kind
from wordvane.exceptions import FileError, Option
from wordvane.io.file_types import (
    JSON_RECORD_TYPES,
    TABLE_TYPES,
    FileType,
    has_table_extension,
    to_ascii_compatible,
)
from wordvane.io.streams import (
    InputStream,
    ensure_seekable,
    get_url_path,
    list_zip_members,
    open_input,
    open_zip,
    open_zip_member,
)
from wordvane.io.tables.sniffing import is_table_with_header
from wordvane.utils.progress import log_info, warn

_MAX_ZIP_DEPTH = 2


def read_file(file: SourceFile, options: ReadOptions) -> Iterator[Document | TextBatch]:
    """Open `file` and read its text."""
    with open_input(file.location, keep_zip=True) as stream:
        if not is_skipped_output(stream, file):
            yield from read_stream(stream, select_file_type(stream, options), file, options)


def is_skipped_output(stream: InputStream, file: SourceFile) -> bool:
    """Return whether wordvane saved `file`, and it was only found in a directory or by a glob."""
    is_skipped = stream.file_type is FileType.NATIVE and not file.is_named
    if is_skipped:
        log_info(f"Skipped {file.path}, which wordvane saved.")
    return is_skipped


def select_file_type(stream: InputStream, options: ReadOptions) -> FileType:
    """Combine the detected type of `stream` with the user's `column` option.

    Returns:
        The type to read the file as. `FileType.UNKNOWN` means plain text.

    Raises:
        FileError: If the type is recognized and contains no readable text.
    """
    file_type, name = stream.file_type, get_url_path(stream.location)
    if file_type is FileType.NATIVE:
        kind = detect_saved_kind(stream.location) or "a saved wordvane object"
        raise FileError(f"{name} contains {kind}; only a saved corpus, passed alone, is text")
    if file_type is FileType.TEXT_VECTORS:
        raise FileError(f"{name} contains word vectors, not text: exclude it from the corpus")
    if file_type in (FileType.ZIP, FileType.NPZ):
        return FileType.ZIP
    if file_type in TABLE_TYPES:
        return file_type
    # With `column`, a table is read as one even if it is also a document format, like CoNLL-U.
    has_column = options.column is not None
    if has_column and stream.content_type in JSON_RECORD_TYPES:
        return FileType.JSON_RECORDS
    if has_column and has_table_extension(name):
        return FileType.CSV
    if file_type is FileType.XML and _has_xml_records(stream, options):
        return FileType.CSV
    if file_type in UNSUPPORTED_TYPES:
        raise FileError(f"{name} is {UNSUPPORTED_TYPES[file_type]}")
    if file_type in DOCUMENT_READERS:
        if has_column and options.is_single_file:
            warn(Option("column", options.column), f" is unused, because {name} is not a table")
        return file_type
    if has_column and options.is_single_file:
        return FileType.CSV
    is_table = is_table_with_header(stream.head, get_expected_names(options))
    return FileType.CSV if is_table else FileType.UNKNOWN


def read_stream(
    stream: InputStream,
    file_type: FileType,
    file: SourceFile,
    options: ReadOptions,
    zip_depth: int = 0,
) -> Iterator[Document | TextBatch]:
    """Read an open `file` as `file_type`, the result of `select_file_type`."""
    if file_type in TABLE_TYPES:
        fields = {} if options.is_single_file else file.fields
        yield from read_table(stream, stream.location, fields, options)
    elif file_type is FileType.ZIP:
        yield from _read_archive(stream, file, options, zip_depth)
    elif file_type in DOCUMENT_READERS:
        for document in DOCUMENT_READERS[file_type](stream, options):
            is_document_per_line = document.is_document_per_line or options.document_per == "line"
            yield Document(
                text=document.text,
                fields={**file.fields, **document.fields},
                is_document_per_line=is_document_per_line,
                continues_document=document.continues_document and not is_document_per_line,
            )
    else:
        yield from read_text_file(stream, file, options)


def _has_xml_records(stream: InputStream, options: ReadOptions) -> bool:
    """Return whether `column` applies to an XML file, and not only to the tables beside it."""
    if options.column is None or is_tei(stream):
        return False
    tag = re.escape(options.column.rpartition(".")[2].encode())
    tag_or_attribute = rb"(?i)[<:]%b[\s/>]|[\s:]%b\s*=" % (tag, tag)
    head = to_ascii_compatible(stream.head)
    return options.is_single_file or re.search(tag_or_attribute, head) is not None


def _read_archive(
    stream: InputStream, file: SourceFile, options: ReadOptions, zip_depth: int
) -> Iterator[Document | TextBatch]:
    """Read a zip archive like a directory, or like a single file if it has one member."""
    if zip_depth == _MAX_ZIP_DEPTH:
        raise FileError(
            f"{file.location} is a zip archive nested in {_MAX_ZIP_DEPTH} others: extract it first"
        )
    with ExitStack() as stack:
        stream = ensure_seekable(stream, file.location, stack)
        archive = stack.enter_context(open_zip(stream, file.location))

        def open_member(member: SourceFile) -> AbstractContextManager[InputStream]:
            member_name = member.location.removeprefix(f"{file.location}/")
            return open_zip_member(archive, member_name, member.location)

        members = list_archive_files(file, list_zip_members(archive))
        members = filter_corpus_files(members, options, open_member)
        if not options.is_single_file:
            members = [member._replace(path=f"{file.path}/{member.path}") for member in members]
        options = replace(options, is_single_file=options.is_single_file and len(members) == 1)
        for member in members:
            with open_member(member) as member_stream:
                file_type = select_file_type(member_stream, options)
                yield from read_stream(member_stream, file_type, member, options, zip_depth + 1)
