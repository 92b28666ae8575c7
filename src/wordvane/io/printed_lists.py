"""Parsing of lists of tokens as Python, NumPy or JSON prints them, such as `['a', 'b']`."""

import ast
import re

_ITEM = r"""'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+"|-?\d++"""
_COMMENT = r"#[^\n]*+\n"
_SPACE = rf"(?:\s|{_COMMENT})"
# NumPy separates items with whitespace only.
_SEPARATOR = rf"(?:{_SPACE}*+,{_SPACE}*+|{_SPACE}++|(?=[\]}}]))"
_PRINTED_LIST = re.compile(rf"\s*[\[{{]{_SPACE}*+(?:(?:{_ITEM}){_SEPARATOR})*+[\]}}]\s*")
_ITEM_OR_COMMENT = re.compile(rf"({_ITEM})|{_COMMENT}")


def is_printed_list(text: object) -> bool:
    """Return whether `text` is a printed list or set of strings or integers."""
    return isinstance(text, str) and _PRINTED_LIST.fullmatch(text) is not None


def parse_printed_list(text: object) -> list[str] | None:
    """Return the items of a printed list as strings, or None if `text` is not a valid one."""
    if not isinstance(text, str) or not _PRINTED_LIST.fullmatch(text):
        return None
    try:
        return [_parse_item(item) for item in _ITEM_OR_COMMENT.findall(text) if item]
    except SyntaxError:  # An invalid escape sequence.
        return None


def _parse_item(item: str) -> str:
    if "\\" not in item:
        return item[1:-1] if item[0] in "'\"" else item
    # JSON may escape a slash, and writes an emoji as a surrogate pair.
    value: str = ast.literal_eval(item.replace("\\/", "/") if item[0] == '"' else item)
    return value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
