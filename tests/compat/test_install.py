"""`install` changes what `import gensim` gives, so it is tested in another process."""

import subprocess
import sys

PROGRAM = """
import importlib.metadata, sys
import wordvane
assert not {"gensim", "fasttext"} & sys.modules.keys()
wordvane.compat.install()
wordvane.compat.install()
import fasttext, gensim.downloader
from gensim.models.word2vec import Word2Vec
from wordvane.compat.gensim import models
assert Word2Vec is models.Word2Vec
assert fasttext is sys.modules["wordvane.compat.fasttext"]
assert importlib.metadata.version("gensim") == gensim.__version__ == "4.4.0"
assert importlib.metadata.distribution("gensim").files is None
try:
    import gensim.corpora
except ModuleNotFoundError as error:
    print(error.name)
"""


def test_install_registers_adapters_and_versions():
    command = [sys.executable, "-W", "error", "-c", PROGRAM]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.stdout.strip() == "gensim.corpora", result.stderr
