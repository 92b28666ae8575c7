"""The reader of each document type, and the error message for each unsupported type."""

from collections.abc import Callable, Iterator

from wordvane.corpus.sources.batches import Document, ReadOptions
from wordvane.corpus.sources.readers.docx import read_docx
from wordvane.corpus.sources.readers.gutenberg import read_gutenberg
from wordvane.corpus.sources.readers.html_text import read_html
from wordvane.corpus.sources.readers.line_formats import (
    read_conllu,
    read_json_texts,
    read_wiki_json,
    read_wiki_text,
)
from wordvane.corpus.sources.readers.nexis import read_nexis
from wordvane.corpus.sources.readers.pdf import read_pdf
from wordvane.corpus.sources.readers.subtitles import read_subtitles
from wordvane.corpus.sources.readers.whatsapp import read_whatsapp
from wordvane.corpus.sources.readers.xml_text import read_xml
from wordvane.io.file_types import FileType
from wordvane.io.streams import InputStream

type DocumentReader = Callable[[InputStream, ReadOptions], Iterator[Document]]

DOCUMENT_READERS: dict[FileType, DocumentReader] = {
    FileType.CONLLU: read_conllu,
    FileType.DOCX: read_docx,
    FileType.GUTENBERG: read_gutenberg,
    FileType.HTML: read_html,
    FileType.JSON_TEXTS: read_json_texts,
    FileType.NEXIS: read_nexis,
    FileType.PDF: read_pdf,
    FileType.SUBTITLES: read_subtitles,
    FileType.WHATSAPP: read_whatsapp,
    FileType.WIKI_JSON: read_wiki_json,
    FileType.WIKI_TEXT: read_wiki_text,
    FileType.XML: read_xml,
}

_CONVERT_HINT = "convert it to .docx, .pdf or .txt first"
_NEXIS_HINT = "split it into articles, or download them again as .docx"
UNSUPPORTED_TYPES = {
    FileType.DOC: f"a Word 97 document: {_CONVERT_HINT}",
    FileType.EBOOK: f"an e-book: {_CONVERT_HINT}",
    FileType.IMAGE: "an image, which contains no text: exclude it",
    FileType.LEXIS_NEXIS: f"an export in the older LexisNexis layout: {_NEXIS_HINT}",
    FileType.MAIL: "an email or a web archive: extract its text first",
    FileType.MEDIA: "an audio or video file, which contains no text: exclude it",
    FileType.MEDIAWIKI_DUMP: "a Wikipedia dump with wiki markup: pass WikiExtractor's output",
    FileType.NOTEBOOK: "a Jupyter notebook: extract its text first",
    FileType.POSTSCRIPT: f"PostScript: {_CONVERT_HINT}",
    FileType.PRESENTATION: f"a presentation: {_CONVERT_HINT}",
    FileType.RTF: f"an RTF document: {_CONVERT_HINT}",
    FileType.WORD_PROCESSOR: f"an unsupported word processor file: {_CONVERT_HINT}",
}
