"""A corpus that needs no download: the docstrings of the Python standard library."""

import fnmatch
import re
import sysconfig
from collections.abc import Iterator
from pathlib import Path

_DOCSTRING = re.compile(r'^[ \t]*r?"""(.*?)"""', re.MULTILINE | re.DOTALL)
_EXCLUDED_DIRECTORIES = {
    "site-packages",
    "dist-packages",
    "test",
    "tests",
    "idle_test",
    "pydoc_data",
}


def iter_stdlib_docstrings() -> Iterator[str]:
    """Yield the docstrings in a deterministic order, without importing any module."""
    for directory, subdirectories, file_names in Path(sysconfig.get_path("stdlib")).walk():
        subdirectories[:] = sorted(set(subdirectories) - _EXCLUDED_DIRECTORIES)
        for file_name in sorted(fnmatch.filter(file_names, "*.py")):
            yield from _DOCSTRING.findall((directory / file_name).read_text("utf-8", "replace"))
