"""Text extraction from PDF, using PDFium."""

import re
import unicodedata
import zlib
from collections.abc import Iterator
from contextlib import closing, suppress
from typing import Any

from wordvane.corpus.sources.batches import Document, ReadOptions
from wordvane.corpus.sources.readers.limits import LineBuffer, check_document_size
from wordvane.corpus.sources.readers.nexis import split_nexis_articles
from wordvane.exceptions import FileError
from wordvane.io.parser_memory import read_file_bytes, reserve_parser_memory
from wordvane.io.streams import InputStream
from wordvane.utils.progress import warn
from wordvane.utils.validation import import_extra

_STREAM_START = re.compile(rb"stream(?<!endstream)\r?\n")
_IMAGE_DICTIONARY = re.compile(rb"/Subtype\s*/Image\b")
# Fonts, attachments and object streams have these keys, and page contents do not.
_RESOURCE_DICTIONARY = re.compile(rb"/Length1\b|/Subtype\s*+/(?!Form)|/Type\s*+/(?!XObject)")
_INFLATE_BLOCK_BYTES = 1 << 20
# The memory of PDFium: the file with a cached copy of its streams, and the objects of one page.
_COPY_COUNT = 2
_BYTES_PER_CONTENT_BYTE = 20
_BYTES_PER_TEXT_OBJECT_BYTE = 170
# The end must stand alone, because a word such as "BUDGET" would lower the estimate.
_TEXT_OBJECT_DELIMITER = re.compile(rb"(BT\b|ET(?<=\sET)(?!\S))")
# PDFium replaces a hyphen at the end of a line with one of these characters.
_HYPHENATION_MARKER = re.compile("[\x02\ufffe]")
_COMBINING_MARKS = dict(
    zip(
        "`´ˆ^˜~¯˘˙¨˚˝ˇ¸˛",
        "\u0300\u0301\u0302\u0302\u0303\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327\u0328",
        strict=True,
    )
)
_SPACING_ACCENT = re.compile(f"[{re.escape(''.join(_COMBINING_MARKS))}]")
_DOTLESS_LETTERS = {"ı": "i", "ȷ": "j"}
_CJK_CHARACTER = "[\u3001-\u30ff\u3400-\u9fff\uff01-\uff1f\U00020000-\U0003ffff]"
# PDFium inserts a space wherever glyphs are far apart, as in justified Chinese or Japanese.
_CJK_LETTER_SPACING = re.compile(f" (?<={_CJK_CHARACTER} ) *(?={_CJK_CHARACTER})")
# Many fonts map a Han character and its Kangxi radical to one glyph.
_KANGXI_RADICAL = re.compile("[\u2f00-\u2fd5]")


def read_pdf(stream: InputStream, options: ReadOptions) -> Iterator[Document]:
    """Yield the text of all pages as one document."""
    pdfium = import_extra("pypdfium2", "documents")
    name = stream.location
    data = read_file_bytes(stream, options.max_text_bytes, copy_count=_COPY_COUNT)
    pages = LineBuffer(name, options)
    try:
        # The reservation is exclusive, as PDFium requires even across different documents.
        with (
            reserve_parser_memory(_estimate_parser_bytes(data, name), name, options.max_text_bytes),
            closing(pdfium.PdfDocument(data)) as document,
        ):
            for page in document:
                with closing(page), closing(page.get_textpage()) as text_page:
                    pages.append(_extract_page_text(text_page))
    except pdfium.PdfiumError as error:
        if "password" in str(error):
            raise FileError(f"{name} is an encrypted PDF: remove its password") from error
        raise FileError(f"{name} is a corrupt or truncated PDF") from error
    text = pages.pop_text()
    if not text.strip():
        warn(f"{name} is a PDF without text: if it is a scan, run OCR on it first")
    yield from split_nexis_articles(text, name)


def _extract_page_text(text_page: Any) -> str:
    text = _combine_accents(text_page.get_text_range(), text_page)
    text = _KANGXI_RADICAL.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text)
    text = _HYPHENATION_MARKER.sub("-\n", _CJK_LETTER_SPACING.sub("", text))
    return text.replace("\r\n", "\n").replace("\0", "")


def _combine_accents(text: str, text_page: Any) -> str:
    """Combine each accent that is a separate glyph, as in TeX, with the letter it is drawn on.

    Only the position distinguishes an accent from the same character used as an apostrophe.
    """
    from pypdfium2.raw import FPDFText_GetCharIndexFromTextIndex

    def get_horizontal_extent(index: int) -> tuple[float, float]:
        utf16_index = len(text[:index].encode("utf-16-le")) // 2
        character_index = FPDFText_GetCharIndexFromTextIndex(text_page, utf16_index)
        left, _, right, _ = text_page.get_charbox(max(character_index, 0))
        return left, right

    characters = list(text)
    for accent in _SPACING_ACCENT.finditer(text):
        index = accent.start()
        center = sum(get_horizontal_extent(index)) / 2
        # PDFium may have inserted a space between the accent and its letter.
        for letter_index in index + 1, index - 1, index + 2, index - 2:
            gap = slice(min(index, letter_index) + 1, max(index, letter_index))
            letter = text[letter_index : letter_index + 1]
            if not letter.isalpha() or letter in _COMBINING_MARKS or text[gap].strip(" "):
                continue
            left, right = get_horizontal_extent(letter_index)
            if left <= center <= right:
                base = _DOTLESS_LETTERS.get(letter, characters[letter_index])
                characters[gap] = [""] * len(text[gap])
                characters[index] = ""
                characters[letter_index] = unicodedata.normalize(
                    "NFC", base + _COMBINING_MARKS[accent[0]]
                )
                break
    return "".join(characters)


def _estimate_parser_bytes(data: bytes, name: str) -> int:
    """Estimate the peak memory of PDFium, which inflates each stream and loads one page at a time.

    Raises:
        FileError: If the streams inflate to more than the limit for one document.
    """
    total_size = resource_size = max_content_bytes = previous_end = 0
    for match in _STREAM_START.finditer(data):
        object_start = max(previous_end, data.rfind(b"obj", previous_end, match.start()))
        dictionary = data[object_start : match.start()]
        previous_end = match.end()
        if _IMAGE_DICTIONARY.search(dictionary):  # Text extraction never decodes images.
            continue
        end = data.find(b"endstream", match.end())
        blocks: Iterator[bytes] = iter([data[match.end() : end]])
        for _ in range(dictionary.count(b"/FlateDecode")):
            blocks = _inflate_blocks(blocks)
        size = text_object_size = 0
        is_in_text_object = False
        for block in blocks:
            size += len(block)
            check_document_size(total_size + size, name)
            for segment in _TEXT_OBJECT_DELIMITER.split(block):
                if segment in (b"BT", b"ET"):
                    is_in_text_object = segment == b"BT"
                elif is_in_text_object:
                    text_object_size += len(segment)
        total_size += size
        if _RESOURCE_DICTIONARY.search(dictionary) and not re.search(rb"/Form\b", dictionary):
            resource_size += size
        else:
            content_bytes = (
                _BYTES_PER_CONTENT_BYTE * size + _BYTES_PER_TEXT_OBJECT_BYTE * text_object_size
            )
            max_content_bytes = max(max_content_bytes, content_bytes)
    return _COPY_COUNT * len(data) + resource_size + max_content_bytes


def _inflate_blocks(blocks: Iterator[bytes]) -> Iterator[bytes]:
    """Decompress in blocks of bounded size, up to the first error."""
    decompressor = zlib.decompressobj()
    with suppress(zlib.error):
        for block in blocks:
            yield decompressor.decompress(block, _INFLATE_BLOCK_BYTES)
            while decompressor.unconsumed_tail and not decompressor.eof:
                yield decompressor.decompress(decompressor.unconsumed_tail, _INFLATE_BLOCK_BYTES)
