"""File type detection: every signature and file extension that wordvane recognizes.

`open_input` calls this module once per file, and readers dispatch on the result. To support a new
type, add a `FileType`, its signature or extensions, and a reader.
"""

import codecs
import re
from enum import Enum, auto


class FileType(Enum):
    """A file format."""

    UNKNOWN = auto()  # Plain text, delimited text without a table extension, or raw binary data.

    # Compression and containers
    GZIP = auto()
    BZ2 = auto()
    LZMA = auto()
    ZSTD = auto()
    TAR = auto()
    ZIP = auto()
    OLE = auto()

    # Tables
    CSV = auto()
    PARQUET = auto()
    WORKBOOK = auto()
    JSON_RECORDS = auto()
    STATA = auto()
    SPSS = auto()
    R_DATA = auto()
    RIS = auto()
    PUBMED = auto()

    # Documents
    CONLLU = auto()
    DOCX = auto()
    GUTENBERG = auto()
    HTML = auto()
    JSON_TEXTS = auto()
    NEXIS = auto()
    PDF = auto()
    SUBTITLES = auto()
    WHATSAPP = auto()
    WIKI_JSON = auto()
    WIKI_TEXT = auto()
    XML = auto()

    # Models
    NATIVE = auto()
    SAFETENSORS = auto()
    FASTTEXT = auto()
    PICKLE = auto()
    NPY = auto()
    NPZ = auto()
    TEXT_VECTORS = auto()

    # Recognized only to be named in an error
    DOC = auto()
    EBOOK = auto()
    IMAGE = auto()
    LEXIS_NEXIS = auto()
    MAIL = auto()
    MEDIA = auto()
    MEDIAWIKI_DUMP = auto()
    NOTEBOOK = auto()
    POSTSCRIPT = auto()
    PRESENTATION = auto()
    RTF = auto()
    WORD_PROCESSOR = auto()


# The standard library module that decompresses each type.
COMPRESSION_MODULES = {
    FileType.GZIP: "compression.gzip",
    FileType.BZ2: "compression.bz2",
    FileType.LZMA: "compression.lzma",
    FileType.ZSTD: "compression.zstd",
}
COMPRESSION_EXTENSIONS = ("gz", "bz2", "xz", "zst", "zip")
JSON_RECORD_TYPES = (FileType.JSON_RECORDS, FileType.WIKI_JSON)
JSON_LINES_EXTENSIONS = ("jsonl", "ndjson")
# The pickle protocols of Python 2 have no signature, but start with a container or a class name.
PICKLE_SIGNATURE = rb"\x80[\x02-\x05]|\([dl]p\d+\n|[]}]q[\0\1]|ccopy_reg\n|ccollections\n"

# These are matched against the raw bytes. The first match wins.
_BINARY_SIGNATURES = {
    FileType.GZIP: rb"\x1f\x8b\x08",
    FileType.BZ2: rb"BZh[1-9](?:1AY&SY|\x17rE8P\x90)",
    FileType.LZMA: rb"\xfd7zXZ\0",
    FileType.ZSTD: rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18",
    FileType.ZIP: rb"PK\x03\x04|PK\x05\x06",
    FileType.TAR: rb".{257}ustar(?:\x0000|  \0)",
    FileType.NATIVE: rb'.{4}\0{4}\{"__metadata__":\{"wordvane"',
    FileType.SAFETENSORS: rb'.{4}\0{4}\{\s*"',
    # Files from before May 2017 start with their hyperparameters, including two small enums.
    FileType.FASTTEXT: rb"\xba\x16\x4f\x2f|..\0\0.{20}[\1-\4]\0{3}[\1-\3]\0{3}",
    FileType.PICKLE: PICKLE_SIGNATURE,
    FileType.NPY: rb"\x93NUMPY",
    FileType.OLE: rb"\xd0\xcf\x11\xe0",
    FileType.PARQUET: rb"PAR1[\0-\x1f]",
    # Files from before Stata 13 start with a format version, a byte order and a file type.
    FileType.STATA: rb"<stata_dta>|[\x68-\x73][\1\2]\1\0",
    FileType.SPSS: rb"\$FL[23]@\(#\)",
    FileType.R_DATA: rb"(?:RDX[23]\n)?X\n\0\0\0[\2\3]",
    FileType.IMAGE: rb"\x89PNG|GIF8[79]a|\xff\xd8\xff[\xdb-\xee]",
}
_XML_PROLOG = rb"(?:<\?[^<>]*>\s*|<!--(?:[^-]|-(?!->))*+-->\s*)*+"
_TIMESTAMP = rb"\d+:\d\d:\d\d[,.]\d+"
_CHAT_DATE = rb"\d{1,4}[./-]\d\d?[./-]\d{1,4}\.?,?"
_DAY_PERIOD = rb"(?i:\W{0,3}[ap]\W{0,3}m\.?)?"
# A sender and a colon, in the first message or after up to nine notices.
_CHAT_SENDER = rb"(?:(?:[^\n]*+\n){1,9}?[^\n]{12,40}?(?:\]| -) )?[^\n:]{1,80}: "
# These are matched after the BOM and leading whitespace, in any Unicode encoding.
_TEXT_SIGNATURES = {
    FileType.PDF: rb"%PDF-",
    FileType.MEDIAWIKI_DUMP: _XML_PROLOG + rb"<mediawiki\b",
    FileType.HTML: rb"(?i:" + _XML_PROLOG + rb"<(?:!doctype\s+)?html\b)",
    FileType.WIKI_TEXT: rb'<doc id="\d+"[^\n]* title="',
    FileType.WIKI_JSON: rb'\{(?=[^\n]*"url": ?"[^"]*curid=)(?=[^\n]*"title":)(?=[^\n]*"text":)',
    FileType.XML: rb"<\?xml\s|<TEI\b|<teiCorpus\b",
    FileType.CONLLU: (
        rb"(?:#[^\n]*\n\s*)*+1(?:-\d+)?(?:\t[^\t\n]+){2}\t[A-Z_]+(?:\t[^\t\n]+){2}\t(?:\d+|_)"
        rb"(?:\t[^\t\n]+){3}\n"
    ),
    FileType.SUBTITLES: rb"WEBVTT\b|\[Script Info\]|\d+\s+%b *--> *%b" % (_TIMESTAMP, _TIMESTAMP),
    # Some databases write a few lines about the export before the first reference.
    FileType.RIS: rb"(?:[^\n]*\n){0,6}TY  - [^\n]*\n\s*[A-Z][A-Z\d]  -",
    FileType.PUBMED: rb"PMID- \d+\r?\n",
    FileType.RTF: rb"\{\\rtf",
    FileType.POSTSCRIPT: rb"%!PS",
    FileType.JSON_RECORDS: rb'(?:\[\s*)?\{\s*"(?:[^"\\\n]|\\[^\n])*"\s*:',
    FileType.GUTENBERG: (
        rb"(?i:(?:[^\n]{0,200}Gutenberg.*?\n)?\*{3} ?START OF TH\w+ PROJECT GUTENBERG"
        rb"|[^\n]{0,200}Gutenberg.*?\n\W*START\W+THE SMALL PRINT)"
    ),
    FileType.NEXIS: rb"(?:[^\n]*+\n){2,30}?Length:\W{1,2}\d+ words\s(?:[^\n]*+\n){0,10}?Body\r?\n",
    FileType.LEXIS_NEXIS: rb"(?:[^\n]*+\n){0,40}? *1 of \d+ DOCUMENTS?\r?\n",
    # Unlike in a log file, the time has no seconds, or else the date is not in ISO 8601 form.
    FileType.WHATSAPP: (
        rb"(?:\xe2\x80[\x8e\x8f])?(?:%b \d\d?[:.]\d\d%b (?:-|\xe2\x80\x93)"
        rb"|\[(?!\d{4}-\d\d-\d\d )%b \d\d?[:.]\d\d(?:[:.]\d\d)?%b\]) (?=%b)"
        % (_CHAT_DATE, _DAY_PERIOD, _CHAT_DATE, _DAY_PERIOD, _CHAT_SENDER)
    ),
}
_TEXT_SIGNATURE_BYTES = 8192
_VECTOR_LINES = re.compile(rb"(?:\d+ \d+\s+)?(?:\S{1,99}(?: -?\d[\d.e+-]*+){10,}+ ?\r?\n){2}")
# Lines of integers are token ids, not vectors.
_MIN_VECTOR_DECIMAL_POINTS = 20
_JSON_STRINGS = re.compile(rb'\s*(?:\[\s*){0,2}"')
_DOCX_MEMBERS = re.compile(rb"PK\x03\x04.{0,30}(?:\[Content_Types|_rels/|word/).*word/", re.DOTALL)
_NPZ_MEMBERS = re.compile(rb"PK\x03\x04.{26}.{0,10000}?\.npy", re.DOTALL)

_EXTENSIONS = {
    FileType.CSV: ("csv", "tsv"),
    FileType.PARQUET: ("parquet",),
    FileType.WORKBOOK: ("xls", "xlsx", "xlsm", "ods"),
    FileType.JSON_RECORDS: ("json", *JSON_LINES_EXTENSIONS),
    FileType.STATA: ("dta",),
    FileType.SPSS: ("sav", "zsav"),
    FileType.R_DATA: ("rds", "rda", "rdata"),
    FileType.RIS: ("ris",),
    FileType.PUBMED: ("nbib",),
    FileType.CONLLU: ("conllu",),
    FileType.DOCX: ("docx", "docm", "dotx"),
    FileType.HTML: ("html", "htm", "xhtml"),
    FileType.PDF: ("pdf",),
    FileType.SUBTITLES: ("srt", "vtt", "ass", "ssa"),
    FileType.XML: ("xml", "tei"),
    FileType.DOC: ("doc",),
    FileType.EBOOK: ("epub", "mobi", "azw3", "djvu"),
    FileType.IMAGE: ("png", "jpg", "jpeg", "tif", "tiff", "svg"),
    FileType.MAIL: ("eml", "msg", "mbox", "mht", "mhtml", "warc"),
    FileType.MEDIA: ("mp3", "mp4", "m4a", "mov", "wav"),
    FileType.NOTEBOOK: ("ipynb",),
    FileType.POSTSCRIPT: ("ps", "eps"),
    FileType.PRESENTATION: ("ppt", "pptx", "odp"),
    FileType.RTF: ("rtf",),
    FileType.WORD_PROCESSOR: ("odt", "pages", "wpd"),
}
TABLE_TYPES = (
    *(FileType.CSV, FileType.PARQUET, FileType.WORKBOOK, FileType.JSON_RECORDS),
    *(FileType.STATA, FileType.SPSS, FileType.R_DATA, FileType.RIS, FileType.PUBMED),
)
TABLE_EXTENSIONS = tuple(name for file_type in TABLE_TYPES for name in _EXTENSIONS[file_type])
_TYPE_BY_EXTENSION = {name: file_type for file_type, names in _EXTENSIONS.items() for name in names}
_EXTENSION = re.compile(rf"\.(\w+?)(?:\.(?:{'|'.join(COMPRESSION_EXTENSIONS)}))?$")


def _compile_signatures(signatures: dict[FileType, bytes]) -> re.Pattern[bytes]:
    """Combine `signatures` into one pattern, with a group named after each type."""
    groups = (b"(?P<%b>%b)" % (key.name.encode(), pattern) for key, pattern in signatures.items())
    return re.compile(b"|".join(groups), re.DOTALL)


_BINARY_PATTERN = _compile_signatures(_BINARY_SIGNATURES)
_TEXT_PATTERN = _compile_signatures(_TEXT_SIGNATURES)


def get_extension(name: str) -> str:
    """Return the lowercase extension of `name` before any compression extension, without a dot."""
    match = _EXTENSION.search(name.lower())
    return match[1] if match else ""


def has_table_extension(name: str) -> bool:
    """Return whether `name` has the extension of a table format, compressed or not."""
    return get_extension(name) in TABLE_EXTENSIONS


def to_ascii_compatible(head: bytes) -> bytes:
    """Remove the BOM and NUL bytes, so that ASCII signatures also match UTF-16 and UTF-32."""
    return head.replace(b"\0", b"").lstrip(codecs.BOM_UTF8 + codecs.BOM_UTF16)


def detect_content_type(head: bytes) -> FileType:
    """Identify a file by its first bytes alone. Every zip-based format is `FileType.ZIP`."""
    match = _BINARY_PATTERN.match(head)
    if match is None:
        vector_lines = _VECTOR_LINES.match(head)
        if vector_lines and vector_lines[0].count(b".") >= _MIN_VECTOR_DECIMAL_POINTS:
            return FileType.TEXT_VECTORS
        match = _TEXT_PATTERN.match(to_ascii_compatible(head[:_TEXT_SIGNATURE_BYTES]).lstrip())
    return FileType[match.lastgroup] if match and match.lastgroup else FileType.UNKNOWN


def refine_file_type(content_type: FileType, name: str, head: bytes) -> FileType:
    """Resolve a generic `content_type` using the file's extension and its zip member names.

    Args:
        content_type: The result of `detect_content_type(head)`.
        name: The path of the file.
        head: The first bytes of the file, after decompression.

    Returns:
        The most specific type. A conclusive signature takes precedence over the extension.
    """
    extension_type = _TYPE_BY_EXTENSION.get(get_extension(name))
    document_type = None if extension_type in TABLE_TYPES else extension_type
    match content_type:
        case FileType.ZIP:
            # A zip named reviews.pdf.zip is an archive that contains a PDF.
            is_named_archive = name.lower().endswith(".zip")
            return _refine_zip_type(None if is_named_archive else extension_type, head)
        case FileType.OLE:
            return document_type or FileType.WORKBOOK
        case FileType.XML | FileType.JSON_RECORDS:  # XHTML, SVG and notebooks use these syntaxes.
            return document_type or content_type
        case FileType.UNKNOWN:
            is_json = extension_type is FileType.JSON_RECORDS
            if is_json and _JSON_STRINGS.match(to_ascii_compatible(head[:_TEXT_SIGNATURE_BYTES])):
                return FileType.JSON_TEXTS
            return extension_type or content_type
        case _:
            return content_type


def _refine_zip_type(extension_type: FileType | None, head: bytes) -> FileType:
    if extension_type is FileType.WORKBOOK or b"xl/workbook" in head:
        return FileType.WORKBOOK
    if _DOCX_MEMBERS.match(head[:_TEXT_SIGNATURE_BYTES].replace(b"\0", b"")):
        return FileType.DOCX
    if extension_type is not None and extension_type not in TABLE_TYPES:
        return extension_type
    return FileType.NPZ if _NPZ_MEMBERS.match(head) else FileType.ZIP
