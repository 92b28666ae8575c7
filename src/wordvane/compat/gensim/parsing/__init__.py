"""Stop words."""

from wordvane.compat.gensim.parsing import preprocessing
from wordvane.compat.gensim.parsing.preprocessing import remove_stopwords

__all__ = ["preprocessing", "remove_stopwords"]
