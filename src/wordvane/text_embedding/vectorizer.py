"""Text embeddings as a scikit-learn transformer."""

import os
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

import wordvane
from wordvane.exceptions import SettingError
from wordvane.options.corpus import TokenRule
from wordvane.options.training import TrainOptionsWithMethod
from wordvane.text_embedding.encoder import PoolingMethod, TextEncoder
from wordvane.text_embedding.text_lists import Texts, to_text_list
from wordvane.tokenization.tokenizer import Tokenizer
from wordvane.utils.validation import import_extra
from wordvane.vectors.vectors import Vectors

if not TYPE_CHECKING:
    import_extra("sklearn", "sklearn")

from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

_DEFAULT_LENGTH = 3


class TextVectorizer(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """A transformer from texts to embeddings, for a `Pipeline`, `ColumnTransformer` or grid search.

    Args:
        vectors: A model, or a path or name to load. If None, `fit` trains a model on its texts.
        method: The pooling method, as in `text_vectors`, except that "auto" suits a classifier: it
            whitens without IDF weights, which would hide words such as "who" and "not". With
            "sif", the texts passed to `fit` are the reference, if there are at least 20.
        unit_words: L2-normalize each word vector first, as in `text_vectors`.
        unit_length: L2-normalize each result, as in `text_vectors`. By default, "auto" scales each
            result to length 3, which suits scikit-learn's default regularization.
        smoothing: The smoothing parameter of "sif".
        tokenizer: The rule, function or `Tokenizer` that splits strings. By default, the model's.
        training: The keyword arguments of `wordvane.train`, if `vectors` is None.

    Attributes:
        vectors_: The model, after fitting.
    """

    def __init__(
        self,
        vectors: Vectors | str | os.PathLike[str] | None = None,
        *,
        method: PoolingMethod = "auto",
        unit_words: bool | None = None,
        unit_length: bool | None = None,
        smoothing: float = 1e-3,
        tokenizer: TokenRule | Tokenizer | None = None,
        training: TrainOptionsWithMethod | None = None,
    ) -> None:
        self.vectors = vectors
        self.method = method
        self.unit_words = unit_words
        self.unit_length = unit_length
        self.smoothing = smoothing
        self.tokenizer = tokenizer
        self.training = training

    def fit(self, X: Texts, y: object = None) -> TextVectorizer:
        """Load or train the model, and for "sif" estimate the common component.

        Args:
            X: Strings, token lists, or a table with one column.
            y: Ignored.

        Returns:
            This transformer.

        Raises:
            SettingError: If a parameter is invalid, or both `vectors` and `training` are set.
        """
        texts = to_text_list(X)
        self._initialize_encoder(texts)
        if self.method == "sif":
            self.encoder_.fit_common_component(self.encoder_.compute_sums(texts))
        return self

    def fit_transform(self, X: Texts, y: object = None) -> NDArray[np.float32]:
        """Fit and transform, pooling the texts only once.

        Args:
            X: Strings, token lists, or a table with one column.
            y: Ignored.

        Returns:
            A float32 array of shape (text_count, dimensions).

        Raises:
            SettingError: If a parameter is invalid, or both `vectors` and `training` are set.
        """
        texts = to_text_list(X)
        self._initialize_encoder(texts)
        sums = self.encoder_.compute_sums(texts)
        self.encoder_.fit_common_component(sums)
        return self._rescale(self.encoder_.postprocess(sums))

    def transform(self, X: Texts) -> NDArray[np.float32]:
        """Embed texts.

        Args:
            X: Strings, token lists, or a table with one column.

        Returns:
            A float32 array of shape (text_count, dimensions).

        Raises:
            sklearn.exceptions.NotFittedError: If the transformer is not fitted.
        """
        check_is_fitted(self)
        return self._rescale(self.encoder_.encode(to_text_list(X)))

    def get_feature_names_out(self, input_features: object = None) -> NDArray[np.object_]:
        """Get the names of the output columns.

        Args:
            input_features: Ignored.

        Returns:
            An object array of shape (dimensions,): "dimension0", "dimension1" and so on.

        Raises:
            sklearn.exceptions.NotFittedError: If the transformer is not fitted.
        """
        check_is_fitted(self)
        return np.array([f"dimension{i}" for i in range(self.vectors_.dimensions)], object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.input_tags.two_d_array = False
        tags.transformer_tags.preserves_dtype = []
        return tags

    def _initialize_encoder(self, texts: Texts) -> None:
        self.vectors_ = self._load_or_train_vectors(texts)
        self.encoder_ = TextEncoder(
            self.vectors_,
            self.method,
            unit_words=self.unit_words,
            unit_length=self._uses_default_length() or self.unit_length,
            smoothing=self.smoothing,
            tokenizer=self.tokenizer,
            use_idf=self.method != "auto",
        )

    def _uses_default_length(self) -> bool:
        return self.method == "auto" and self.unit_length is None

    def _rescale(self, matrix: NDArray[np.float32]) -> NDArray[np.float32]:
        if self._uses_default_length():
            matrix *= _DEFAULT_LENGTH
        return matrix

    def _load_or_train_vectors(self, texts: Texts) -> Vectors:
        if self.vectors is None:
            options: TrainOptionsWithMethod = {**self.training} if self.training else {}
            if self.tokenizer:
                options["tokenizer"] = self.tokenizer
            # Unlike the strings of a list, those of an array are never interpreted as paths.
            return wordvane.train(np.fromiter(texts, object), **options)
        if self.training is not None:
            raise SettingError(f"pass vectors or training={self.training!r}, not both")
        return self.vectors if isinstance(self.vectors, Vectors) else wordvane.load(self.vectors)
