"""`KeyedVectors`: a mutable mapping from keys to vectors, with queries, evaluation and files."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike

from wordvane.compat.gensim._errors import warn_substitutions
from wordvane.compat.gensim.models import _evaluation
from wordvane.compat.gensim.models._vector_queries import VectorQueries
from wordvane.compat.gensim.models._vector_store import (
    REAL,
    Key,
    prep_vectors,
    pseudorandom_weak_vector,
)
from wordvane.compat.gensim.models._word2vec_format import (
    read_word2vec_format,
    write_word2vec_format,
)
from wordvane.utils.types import PathLike

__all__ = [
    "REAL",
    "Doc2VecKeyedVectors",
    "EuclideanKeyedVectors",
    "KeyedVectors",
    "Word2VecKeyedVectors",
    "load_word2vec_format",
    "prep_vectors",
    "pseudorandom_weak_vector",
]


class KeyedVectors(VectorQueries):
    """Vectors by key. `VectorStore` describes the constructor and the attributes."""

    log_accuracy = staticmethod(_evaluation.log_accuracy)
    log_evaluate_word_pairs = staticmethod(_evaluation.log_evaluate_word_pairs)

    def vectors_for_all(
        self, keys: Iterable[Key], allow_inference: bool = True, copy_vecattrs: bool = False
    ) -> KeyedVectors:
        """Copy the vectors of some keys.

        Args:
            keys: The keys, in the order of the result. Absent ones and duplicates are skipped.
            allow_inference: Include the words that a subword model composes.
            copy_vecattrs: Also copy attributes such as "count".

        Returns:
            The new object. Unless copied, its counts are the ranks from the end.
        """
        is_included = self.__contains__ if allow_inference else self.has_index_for
        selected_keys = list(filter(is_included, dict.fromkeys(keys)))
        result = KeyedVectors(self.vector_size, dtype=self.vectors.dtype)
        if selected_keys:
            result.add_vectors(selected_keys, self[selected_keys])
        result.expandos["count"] = np.arange(len(result), 0, -1)
        if copy_vecattrs:
            rows = np.array([self.get_index(key, -1) for key in selected_keys], np.intp)
            for name, values in self.expandos.items():
                copied = result.expandos.setdefault(name, np.zeros(len(rows), values.dtype))
                copied[rows >= 0] = values[rows[rows >= 0]]
        return result

    def evaluate_word_analogies(
        self,
        analogies: PathLike,
        restrict_vocab: int | None = 300000,
        case_insensitive: bool = True,
        dummy4unknown: bool = False,
        similarity_function: str = "most_similar",
    ) -> tuple[float, list[_evaluation.Section]]:
        """Answer analogy questions by 3CosAdd.

        Args:
            analogies: A file of ": section" headers, each followed by lines of four words.
            restrict_vocab: Use only this many leading keys.
            case_insensitive: Match a word to its first case variant.
            dummy4unknown: Count a question with an unknown word as wrong, instead of skipping it.
            similarity_function: gensim 4 ignores it, so any other value gives a warning.

        Returns:
            The accuracy, and a dict for each section and the total, with the keys "section",
            "correct" and "incorrect".
        """
        if similarity_function != "most_similar":
            substitution = f"similarity_function={similarity_function!r} runs as 'most_similar'"
            warn_substitutions("evaluate_word_analogies", [f"{substitution}, as in gensim"])
        return _evaluation.score_analogies(
            self,
            analogies,
            candidate_count=restrict_vocab,
            ignore_case=case_insensitive,
            count_unknown=dummy4unknown,
        )

    def evaluate_word_pairs(
        self,
        pairs: PathLike,
        delimiter: str = "\t",
        encoding: str = "utf8",
        restrict_vocab: int | None = 300000,
        case_insensitive: bool = True,
        dummy4unknown: bool = False,
    ) -> tuple[Any, Any, float]:
        """Correlate cosine similarities with human ratings.

        Args:
            pairs: A file with two words and a rating on each line.
            delimiter: The field separator.
            encoding: The encoding of the file.
            restrict_vocab: Use only this many leading keys.
            case_insensitive: Match a word to its first case variant.
            dummy4unknown: Score a pair with an unknown word as 0, instead of skipping it.

        Returns:
            SciPy's Pearson and Spearman results, and the percentage of pairs with unknown words.
        """
        return _evaluation.score_word_pairs(
            self,
            pairs,
            delimiter=delimiter,
            encoding=encoding,
            candidate_count=restrict_vocab,
            ignore_case=case_insensitive,
            count_unknown=dummy4unknown,
        )

    def save_word2vec_format(
        self,
        fname: PathLike,
        fvocab: PathLike | None = None,
        binary: bool = False,
        total_vec: int | None = None,
        write_header: bool = True,
        prefix: str = "",
        append: bool = False,
        sort_attr: str = "count",
    ) -> None:
        """Write the vectors in word2vec's format.

        Args:
            fname: The output file, compressed according to its extension.
            fvocab: A second file, for each key and its `sort_attr`.
            binary: Use the binary format instead of text.
            total_vec: The row count for the header, if more rows will be appended.
            write_header: Start with the row count and the dimensions.
            prefix: Text to prepend to each key.
            append: Append to the files.
            sort_attr: The attribute by which the rows are sorted, descending, if it exists.

        Raises:
            OSError: If the file cannot be written, or a key would make it unreadable.
        """
        write_word2vec_format(
            self,
            fname,
            fvocab=fvocab,
            binary=binary,
            total_vec=total_vec,
            write_header=write_header,
            prefix=prefix,
            append=append,
            sort_attr=sort_attr,
        )

    @classmethod
    def load_word2vec_format(
        cls,
        fname: PathLike,
        fvocab: PathLike | None = None,
        binary: bool = False,
        encoding: str = "utf8",
        unicode_errors: str = "strict",
        limit: int | None = None,
        datatype: DTypeLike = REAL,
        no_header: bool = False,
    ) -> Self:
        """Read a file in word2vec's format.

        Args:
            fname: A path or URL, which may be compressed.
            fvocab: A file with each word and its count.
            binary: The file is binary instead of text.
            encoding: The encoding of the words.
            unicode_errors: How invalid bytes are decoded, as in `bytes.decode`.
            limit: Read only this many leading rows.
            datatype: The element type of the result.
            no_header: The text file has no header, as GloVe's do not.

        Returns:
            The vectors.

        Raises:
            FileNotFoundError: If the file is missing.
            EOFError: If it is truncated.
            ValueError: If it is invalid.
        """
        return read_word2vec_format(
            cls,
            fname,
            fvocab=fvocab,
            binary=binary,
            encoding=encoding,
            unicode_errors=unicode_errors,
            limit=limit,
            datatype=datatype,
            no_header=no_header,
        )

    def intersect_word2vec_format(
        self,
        fname: PathLike,
        lockf: float = 0.0,
        binary: bool = False,
        encoding: str = "utf8",
        unicode_errors: str = "strict",
    ) -> None:
        """Overwrite the vectors of the keys that a word2vec file also has.

        Their `vectors_lockf` becomes `lockf`, so by default training leaves them unchanged. The
        other arguments are those of `load_word2vec_format`.

        Raises:
            ValueError: If the file has a different number of dimensions.
        """
        other = read_word2vec_format(
            KeyedVectors, fname, binary=binary, encoding=encoding, unicode_errors=unicode_errors
        )
        if other.vector_size != self.vector_size:
            raise ValueError(
                f"{fname} has {other.vector_size} dimensions, but vector_size={self.vector_size}"
            )
        shared_keys = [key for key in self.key_to_index if key in other.key_to_index]
        rows = [self.key_to_index[key] for key in shared_keys]
        self.vectors[rows] = other.vectors[[other.key_to_index[key] for key in shared_keys]]
        self.vectors_lockf = np.resize(self.vectors_lockf, len(self))
        self.vectors_lockf[rows] = lockf
        self.norms = None


Word2VecKeyedVectors = Doc2VecKeyedVectors = EuclideanKeyedVectors = KeyedVectors
load_word2vec_format = KeyedVectors.load_word2vec_format
