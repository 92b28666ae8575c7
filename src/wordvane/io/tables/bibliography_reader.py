"""The readers of bibliographic exports: RIS with rispy, and PubMed's format with Biopython."""

import itertools
from collections.abc import Iterator
from typing import Any, TextIO

from wordvane.io.streams import wrap_read_errors
from wordvane.io.tables.records import Record
from wordvane.utils.validation import import_extra

DEFAULT_TEXT_COLUMN = "abstract"
_RIS_END_TAG = "ER  -"
# Databases differ in the tags that they use for the same field.
_RIS_SYNONYMS = {
    "notes_abstract": "abstract",
    "primary_title": "title",
    "first_authors": "authors",
    "publication_year": "year",
}
_PUBMED_NAMES = {
    "PMID": "pmid",
    "TI": "title",
    "AB": "abstract",
    "AU": "authors",
    "JT": "journal_name",
    "DP": "date",
    "LA": "language",
    "PT": "type_of_reference",
    "OT": "keywords",
    "MH": "mesh_terms",
}


def iter_ris_records(text: TextIO, name: str) -> Iterator[Record]:
    """Yield the references of a RIS file."""
    rispy = import_extra("rispy", "documents")
    # rispy keeps only the first value of a repeated tag unless it is a list tag.
    parser = rispy.RisParser(list_tags=[*rispy.LIST_TYPE_TAGS, "AB", "N2"])
    for reference in _parse_ris_references(parser, text, name):
        for synonym, key in _RIS_SYNONYMS.items():
            if synonym in reference and key not in reference:
                reference[key] = reference.pop(synonym)
        reference |= reference.pop("unknown_tag", {})
        reference["abstract"] = " ".join(reference.get("abstract", ()))
        reference["year"] = reference.get("year", "").partition("/")[0]  # As in 2020/05//
        yield reference


def _parse_ris_references(parser: Any, text: TextIO, name: str) -> Iterator[Record]:
    """Give `parser` one reference at a time, because it returns a list of all that it reads."""
    lines = filter(str.strip, text)
    with wrap_read_errors(f"{name} as RIS"):
        for first_line in lines:
            other_lines = itertools.takewhile(lambda line: not line.startswith(_RIS_END_TAG), lines)
            # The last reference may lack its end tag.
            yield from parser.parse_lines(
                itertools.chain([first_line], other_lines, [_RIS_END_TAG])
            )


def iter_pubmed_records(text: TextIO, name: str) -> Iterator[Record]:
    """Yield the references of a file in PubMed's (MEDLINE) format."""
    medline = import_extra("Bio.Medline", "documents")
    with wrap_read_errors(f"{name} as a PubMed export"):
        for reference in medline.parse(text):
            record = {key: reference.get(tag) for tag, key in _PUBMED_NAMES.items()}
            yield {**record, "year": reference.get("DP", "")[:4]}
