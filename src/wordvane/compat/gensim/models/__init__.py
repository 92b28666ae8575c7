"""The embedding and phrase models."""

from wordvane.compat.gensim._errors import make_module_getattr
from wordvane.compat.gensim.models import callbacks
from wordvane.compat.gensim.models.doc2vec import Doc2Vec
from wordvane.compat.gensim.models.fasttext import FastText
from wordvane.compat.gensim.models.keyedvectors import KeyedVectors
from wordvane.compat.gensim.models.phrases import Phrases
from wordvane.compat.gensim.models.word2vec import Word2Vec

__all__ = ["Doc2Vec", "FastText", "KeyedVectors", "Phrases", "Word2Vec", "callbacks"]
__getattr__ = make_module_getattr(__name__)
