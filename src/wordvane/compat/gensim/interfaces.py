"""The lazy result of applying a model to a corpus."""

from collections.abc import Iterator
from typing import Any

from wordvane.compat.gensim._errors import make_module_getattr

__getattr__ = make_module_getattr(__name__)


class TransformedCorpus:
    """The documents of `corpus`, each transformed by `obj[document]` when it is read."""

    def __init__(self, obj: Any, corpus: Any) -> None:
        self.obj = obj
        self.corpus = corpus

    def __len__(self) -> int:
        return len(self.corpus)

    def __iter__(self) -> Iterator[Any]:
        return map(self.obj.__getitem__, self.corpus)

    def __getitem__(self, docno: int) -> Any:
        return self.obj[self.corpus[docno]]
