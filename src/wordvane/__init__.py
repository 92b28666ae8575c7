"""Train, load, query, evaluate, analyze and plot word embeddings.

The public names are listed in `__init__.pyi`. Each is imported on first use, so that a program
pays only for what it calls.
"""

from importlib.util import find_spec as _find_spec

import lazy_loader

__version__ = "0.4.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
if _find_spec("sklearn") is None:
    # They derive from scikit-learn's classes, so `from wordvane import *` could not import them.
    __all__.remove("TextClassifier")
    __all__.remove("TextVectorizer")
