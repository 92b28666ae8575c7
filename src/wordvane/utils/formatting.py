"""Format values and tables as plain text or HTML, escaping user-supplied text."""

import html
import numbers
from collections.abc import Callable, Iterable, Sequence

# Four decimals would round a smaller value, such as a p-value, to zero.
_MIN_FIXED_POINT_VALUE = 1e-4
# A four-digit integer may be a year, so it gets no thousands separator.
_MAX_UNGROUPED_INTEGER = 9999
_MAX_PREVIEW_ITEM_LENGTH = 60


def escape_unprintable(text: str) -> str:
    """Replace control characters, non-ASCII spaces and surrogates with backslash escapes."""
    return "".join(
        character if character.isprintable() else character.encode("unicode_escape").decode()
        for character in text
    )


def format_preview(
    items: Sequence[object], max_items: int = 5, format_item: Callable[[object], str] = repr
) -> str:
    """Format the first `max_items` items as a comma-separated list, truncating long strings."""
    texts = [
        format_item(item[:_MAX_PREVIEW_ITEM_LENGTH] if isinstance(item, str) else item)
        for item in items[:max_items]
    ]
    if len(items) > max_items:
        texts.append("...")
    return ", ".join(texts)


def format_cell(value: object) -> str:
    """Format a table cell: numbers are rounded, text is escaped and None is empty."""
    if isinstance(value, numbers.Integral):
        return f"{value:,}" if abs(int(value)) > _MAX_UNGROUPED_INTEGER else str(value)
    if isinstance(value, numbers.Real):
        return f"{value:.1e}" if 0 < abs(float(value)) < _MIN_FIXED_POINT_VALUE else f"{value:.4f}"
    return "" if value is None else escape_unprintable(str(value))


def format_text_table(rows: Iterable[Sequence[object]], header: Sequence[str] = ()) -> list[str]:
    """Return the lines of a table, with text left-aligned and numbers right-aligned."""
    from rich.cells import cell_len

    body = list(rows)
    cells = [list(map(format_cell, row)) for row in ([header, *body] if header else body)]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    numeric_flags = [any(_is_number(row[index]) for row in body) for index in range(len(widths))]

    def pad_cell(cell: str, width: int, is_numeric: bool) -> str:
        padding = " " * (width - cell_len(cell))
        return padding + cell if is_numeric else cell + padding

    return [
        "  ".join(map(pad_cell, row, widths, numeric_flags, strict=True)).rstrip() for row in cells
    ]


def format_html_table(rows: Iterable[Sequence[object]], header: Sequence[str], caption: str) -> str:
    """Format a captioned HTML table for a notebook."""
    head = "".join(_format_html_cell("th", name) for name in header)
    body = "".join(
        f"<tr>{''.join(_format_html_cell('td', value) for value in row)}</tr>" for row in rows
    )
    # The classes stop Jupyter from rendering the text between two dollar signs as LaTeX.
    return (
        f'<div class="tex2jax_ignore mathjax_ignore"><p>{html.escape(caption)}</p>'
        f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table></div>"
    )


def _format_html_cell(tag: str, value: object) -> str:
    alignment = "right" if _is_number(value) else "left"
    text = html.escape(format_cell(value))
    return f'<{tag} dir="auto" style="text-align: {alignment}">{text}</{tag}>'


def _is_number(value: object) -> bool:
    return isinstance(value, numbers.Real)
