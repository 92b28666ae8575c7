"""Run gensim's own tests of its five embedding classes against `wordvane.compat.gensim`.

    pip install gensim testfixtures
    python -m benchmarks.gensim_tests [PYTEST ARGUMENTS]

The tests are read from the installed package.
"""

import contextlib
import importlib.util
import sys
import tempfile
from pathlib import Path
from types import ModuleType
from unittest.mock import MagicMock

import pytest

import wordvane.compat

TEST_MODULES = ("keyedvectors", "word2vec", "fasttext", "doc2vec", "phrases")
# The test modules import these, but only the tests of gensim's internals use them.
PLACEHOLDER_MODULES = ("corpora", "models._fasttext_bin")
PLACEHOLDER_FUNCTIONS = {"utils": "check_output", "models.fasttext": "_unpack"}


class DuplicateFilter:
    """A plugin that drops the test classes that one module imports from another."""

    def pytest_collection_modifyitems(self, items: list[pytest.Function]) -> None:
        items[:] = [
            item for item in items if (item.cls or item.obj).__module__ == item.module.__name__
        ]


def main() -> int:
    test_directory = Path(importlib.util.find_spec("gensim").origin).with_name("test")
    wordvane.compat.install()
    for name in PLACEHOLDER_MODULES:
        sys.modules[f"gensim.{name}"] = MagicMock()
    for name, function_name in PLACEHOLDER_FUNCTIONS.items():
        setattr(sys.modules[f"gensim.{name}"], function_name, None)
    test_package = ModuleType("gensim.test")
    test_package.__path__ = [str(test_directory)]
    sys.modules["gensim"].test = sys.modules["gensim.test"] = test_package
    del sys.modules["gensim.test.utils"]
    # Some tests write to the working directory, and few delete their temporary files.
    with tempfile.TemporaryDirectory() as directory, contextlib.chdir(directory):
        tempfile.tempdir = directory
        paths = [str(test_directory / f"test_{name}.py") for name in TEST_MODULES]
        options = ["-q", "--import-mode=importlib", "-p", "no:cacheprovider", "--disable-warnings"]
        return pytest.main([*paths, *options, *sys.argv[1:]], plugins=[DuplicateFilter()])


if __name__ == "__main__":
    sys.exit(main())
