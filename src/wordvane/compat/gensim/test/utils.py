"""A toy corpus, the location of gensim's sample files, and temporary paths."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from wordvane.compat.gensim._sample_data import fetch_sample_file

# The index terms of the nine titles in Deerwester et al. (1990), table 2.
_INDEX_TERMS = """human interface computer
survey user computer system response time
eps user interface system
system human system eps
user response time
trees
graph trees
graph minors trees
graph minors survey"""

common_texts = [line.split() for line in _INDEX_TERMS.splitlines()]


def datapath(fname: str) -> str:
    """Return the path of a sample file in an installed gensim, or else in the cache.

    The files that gensim's tutorials use are downloaded on first use. As in gensim, an absolute
    path is returned unchanged.

    Raises:
        OSError: If a download fails.
    """
    return fname if os.path.isabs(fname) else str(fetch_sample_file(os.fspath(fname)))


def get_tmpfile(suffix: str) -> str:
    """Return a path named `suffix` in a new temporary directory."""
    return os.path.join(tempfile.mkdtemp(), suffix)


@contextmanager
def temporary_file(name: str = "") -> Iterator[str]:
    """Yield a path named `name` in a temporary directory, which is removed on exit."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as directory:
        yield os.path.join(directory, name)
