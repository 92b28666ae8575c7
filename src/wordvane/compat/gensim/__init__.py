"""The interface of gensim 4 for word and document embeddings, implemented by wordvane."""

from wordvane.compat import INTERFACE_VERSIONS
from wordvane.compat.gensim import interfaces, matutils, models, parsing, utils
from wordvane.compat.gensim._errors import make_module_getattr
from wordvane.compat.gensim._sample_data import PackagePath

__all__ = ["interfaces", "matutils", "models", "parsing", "utils"]
__version__ = INTERFACE_VERSIONS["gensim"]
__path__ = PackagePath(__spec__.submodule_search_locations or ())
__getattr__ = make_module_getattr(__name__)
