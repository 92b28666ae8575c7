"""Extraction of the visible text of an HTML page."""

import functools
import io
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from wordvane.corpus.sources.batches import Document, ReadOptions
from wordvane.corpus.sources.readers.gutenberg import has_gutenberg_marks, split_gutenberg_books
from wordvane.corpus.sources.readers.limits import read_document_bytes
from wordvane.corpus.sources.readers.markup import (
    HTML_SEPARATORS,
    find_declared_codec,
    normalize_paragraphs,
)
from wordvane.exceptions import FileError
from wordvane.io.encoding import decode_bytes
from wordvane.io.parser_memory import reserve_parser_memory
from wordvane.io.streams import InputStream, wrap_read_errors

if TYPE_CHECKING:
    from lxml.etree import _Element as Element

# Menus, and content that a browser never shows or shows only as a fallback.
_SKIPPED_TAGS = {
    *("title", "script", "style", "template", "nav", "select", "datalist", "svg"),
    *("noscript", "noembed", "noframes", "iframe", "audio", "video", "canvas"),
    *("rt", "rp", "annotation", "annotation-xml"),
}
# libxml2 drops the content after these tags, but browsers display it.
_END_TAG = re.compile(r"</(?:body|html)\s*>", re.IGNORECASE)
_HIDING_STYLE = re.compile(
    r"display\s*:\s*none|visibility\s*:\s*(?:hidden|collapse)", re.IGNORECASE
)
_VISIBILITY_PROPERTIES = ("display", "visibility")
_SCREEN_MEDIA = ("", "all", "screen")
# The memory of parsing: copies of the file as bytes and as strings, and the nodes of the tree.
_COPY_COUNT = 12
_BYTES_PER_NODE = 350
_BYTES_PER_STYLED_NODE = 1000
_BYTES_PER_STYLESHEET_CHARACTER = 100

# The name, the value, and whether it is !important.
type _Declaration = tuple[str, str, bool]


def read_html(stream: InputStream, options: ReadOptions) -> Iterator[Document]:
    """Yield the visible text of a page, without navigation menus."""
    name = stream.location
    data = read_document_bytes(stream, options, copy_count=_COPY_COUNT)
    if options.encoding is None and (codec := find_declared_codec(data)):
        page = data.decode(codec, "replace")
    else:
        page = decode_bytes(data, options.encoding, name)
    with reserve_parser_memory(_estimate_parser_bytes(page), name, options.max_text_bytes):
        text, fields = _extract_page(page, name)
    if has_gutenberg_marks(text):
        for book in split_gutenberg_books(text.split("\n"), name, options):
            yield Document(book.text, {**fields, **book.fields})
    else:
        yield Document(text, fields)


def _estimate_parser_bytes(page: str) -> int:
    byte_count = _COPY_COUNT * len(page) + _BYTES_PER_NODE * (page.count("<") + page.count("="))
    sheet_lengths = [
        len(sheet)
        for sheet in re.findall(r"(?i)<style\b[^<]*", page)
        if _HIDING_STYLE.search(sheet)
    ]
    if sheet_lengths:
        byte_count += _BYTES_PER_STYLED_NODE * page.count("<")
    return byte_count + _BYTES_PER_STYLESHEET_CHARACTER * max(sheet_lengths, default=0)


def _extract_page(page: str, name: str) -> tuple[str, dict[str, str]]:
    """Return the text and the fields of a page."""
    from lxml import etree

    parser = etree.HTMLParser(
        encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True
    )
    with wrap_read_errors(f"{name} as HTML"):
        root = etree.fromstring(_END_TAG.sub("", page).lstrip().encode(), parser)
    if fatal_errors := parser.error_log.filter_from_fatals():
        raise FileError(f"cannot read all of {name}: {fatal_errors[0].message.strip()}")
    if root is None:
        return "", {}
    title = root.findtext("head/title")
    fields = {} if title is None else {"title": " ".join(title.split())}
    return normalize_paragraphs(_extract_visible_text(root)), fields


def _extract_visible_text(root: Element) -> str:
    from lxml import etree

    sheet_declarations = _match_style_sheets(root)
    text = io.StringIO()
    # The separator of each open element, and its visibility, which its children inherit.
    open_elements = [("", True)]
    walker = etree.iterwalk(root, ("start", "end"))
    for event, element in walker:
        if event == "end":
            text.write(open_elements.pop()[0])
            content = element.tail
        else:
            style = _compute_style(element, sheet_declarations.get(element, ()))
            if element.tag in _SKIPPED_TAGS or style.get("display") == "none":
                walker.skip_subtree()
                open_elements.append(("", False))
                continue
            visibility = style.get("visibility", "inherit")
            is_inherited = visibility in ("inherit", "unset")
            is_visible = (
                open_elements[-1][1] if is_inherited else visibility not in ("hidden", "collapse")
            )
            separator = HTML_SEPARATORS.get(element.tag, "")
            open_elements.append((separator, is_visible))
            text.write(separator)
            content = element.text
        if content:
            text.write(content if open_elements[-1][1] else " ")
    return text.getvalue()


def _compute_style(element: Element, declarations: tuple[_Declaration, ...]) -> dict[str, str]:
    """Apply the cascade: the browser's defaults, the sheets' `declarations`, then inline style."""
    # A page that hides all of itself does so only until its script has run.
    if element.tag in ("html", "body"):
        return {}
    style = {}
    is_closed_dialog = element.tag == "dialog" and element.get("open") is None
    if is_closed_dialog or element.get("hidden") not in (None, "until-found"):
        style["display"] = "none"
    if inline_style := element.get("style"):
        declarations += _parse_declarations(inline_style)
    if declarations:
        ordered = sorted(declarations, key=lambda declaration: declaration[2])
        style |= {name: value for name, value, _ in ordered}
    return style


def _match_style_sheets(root: Element) -> dict[Element, tuple[_Declaration, ...]]:
    """Map elements to the declarations of the page's own sheets, by increasing specificity."""
    sheets = tuple(
        element.text or ""
        for element in root.iter("style")
        if element.get("media", "").strip().lower() in _SCREEN_MEDIA
        and next(element.iterancestors("noscript", "template"), None) is None
    )
    if not any(map(_HIDING_STYLE.search, sheets)):
        return {}
    from cssselect2 import ElementWrapper

    matcher = _compile_style_sheets(sheets)
    declarations: dict[Element, tuple[_Declaration, ...]] = {}
    for wrapper in ElementWrapper.from_html_root(root).iter_subtree():
        if matches := matcher.match(wrapper):
            declarations[wrapper.etree_element] = sum((match[-1] for match in matches), ())
    return declarations


@functools.lru_cache(maxsize=4)  # The pages of one site share their sheets.
def _compile_style_sheets(sheets: tuple[str, ...]) -> Any:
    """Return a `cssselect2.Matcher` of the unconditional rules that affect visibility."""
    import cssselect2
    import tinycss2

    matcher = cssselect2.Matcher()
    for sheet in sheets:
        for rule in tinycss2.parse_stylesheet(sheet, skip_comments=True, skip_whitespace=True):
            for selector, declarations in _iter_visibility_rules(rule, is_conditional=False):
                matcher.add_selector(selector, declarations)
    return matcher


def _iter_visibility_rules(
    rule: Any, *, is_conditional: bool
) -> Iterator[tuple[Any, tuple[_Declaration, ...]]]:
    """Yield the selectors and declarations of a tinycss2 rule.

    Text that some screen shows is visible, so a rule under a media query can only reveal text.
    """
    import cssselect2
    import tinycss2

    if rule.type == "at-rule" and rule.lower_at_keyword == "media" and rule.content:
        media = tinycss2.serialize(rule.prelude).strip().lower()
        is_conditional |= media not in _SCREEN_MEDIA
        if media != "print":
            for nested_rule in tinycss2.parse_rule_list(rule.content):
                yield from _iter_visibility_rules(nested_rule, is_conditional=is_conditional)
    elif rule.type == "qualified-rule":
        declarations = tuple(
            (name, value, is_important)
            for name, value, is_important in _parse_declarations(tinycss2.serialize(rule.content))
            if not (is_conditional and _HIDING_STYLE.match(f"{name}:{value}"))
        )
        try:
            selectors = cssselect2.compile_selector_list(rule.prelude) if declarations else []
        except cssselect2.SelectorError:  # Browsers ignore such a rule too.
            return
        yield from ((item, declarations) for item in selectors if item.pseudo_element is None)


@functools.lru_cache(maxsize=1024)
def _parse_declarations(block: str) -> tuple[_Declaration, ...]:
    """Return the declarations of a CSS block that affect visibility."""
    if not any(name in block.lower() for name in _VISIBILITY_PROPERTIES):
        return ()
    import tinycss2

    return tuple(
        (item.lower_name, tinycss2.serialize(item.value).strip().lower(), item.important)
        for item in tinycss2.parse_blocks_contents(block, skip_comments=True)
        if item.type == "declaration" and item.lower_name in _VISIBILITY_PROPERTIES
    )
