"""The text classifier as a scikit-learn estimator."""

import os
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from wordvane.classification.examples import to_strings
from wordvane.classification.training import train_classifier
from wordvane.exceptions import SettingError
from wordvane.text_embedding.text_lists import Texts
from wordvane.utils.validation import import_extra
from wordvane.vectors.vectors import Vectors

if not TYPE_CHECKING:
    import_extra("sklearn", "sklearn")

from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets, type_of_target
from sklearn.utils.validation import check_is_fitted, column_or_1d


class TextClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A classifier of raw texts, for cross-validation, grid search and pipelines.

    Args:
        vectors: Word embeddings, or a path or name to load, as in `train_classifier`.
        cost: The SVM's C, as in `train_classifier`.
        seed: The random seed.
        workers: The number of threads for training; all cores by default.
        memory: A memory limit for training, such as "2GB".

    Attributes:
        classes_: The sorted labels; for a multi-label target, the indices of its columns.
        classifier_: The fitted `Classifier`, which can explain predictions and be saved.
    """

    def __init__(
        self,
        vectors: Vectors | str | os.PathLike[str] | None = None,
        *,
        cost: float | None = None,
        seed: int = 0,
        workers: int | None = None,
        memory: str | int | None = None,
    ) -> None:
        self.vectors = vectors
        self.cost = cost
        self.seed = seed
        self.workers = workers
        self.memory = memory

    def fit(self, X: Texts, y: ArrayLike) -> TextClassifier:
        """Train the classifier.

        Args:
            X: Strings, token lists, or a table with one column.
            y: A label for each text, or a binary matrix of shape (text_count, label_count).

        Returns:
            This estimator.

        Raises:
            ValueError: If a parameter is invalid, or `y` is not a classification target.
            TrainingError: If there are fewer than two labels.
        """
        check_classification_targets(y)
        self._has_indicator_target = type_of_target(y) == "multilabel-indicator"
        labels: Any
        if self._has_indicator_target:
            indicator = np.asarray(y.toarray() if hasattr(y, "toarray") else y)
            self.classes_: NDArray[Any] = np.arange(indicator.shape[1])
            labels = [np.flatnonzero(row).tolist() for row in indicator]
        else:
            labels = column_or_1d(y, warn=True)
            self.classes_ = np.unique(labels)
            if "" in self.classes_.tolist():
                raise SettingError("y has a missing label, which is an empty string")
        texts = np.fromiter(to_strings(X), object)
        self.classifier_ = train_classifier(texts, label=labels, **self.get_params(deep=False))
        if self._has_indicator_target:
            self._columns = np.array(self.classifier_.labels)
        else:
            self._columns = np.arange(len(self.classes_))
        return self

    def predict_proba(self, X: Texts) -> NDArray[np.float64]:
        """Compute calibrated probabilities.

        Args:
            X: Strings, token lists, or a table with one column.

        Returns:
            An array of shape (text_count, label_count), in the order of `classes_`.

        Raises:
            sklearn.exceptions.NotFittedError: If the estimator is not fitted.
        """
        check_is_fitted(self)
        return self._expand_columns(self.classifier_.predict_proba(to_strings(X)))

    def predict(self, X: Texts) -> NDArray[Any]:
        """Predict labels.

        Args:
            X: Strings, token lists, or a table with one column.

        Returns:
            One of `classes_` for each text, or a binary matrix if `fit` was given one.

        Raises:
            sklearn.exceptions.NotFittedError: If the estimator is not fitted.
        """
        check_is_fitted(self)
        probabilities = self.classifier_.predict_proba(to_strings(X))
        is_predicted = self._expand_columns(self.classifier_.decide_labels(probabilities)[1])
        if self._has_indicator_target:
            return is_predicted.astype(np.int64)
        return np.asarray(self.classes_[is_predicted.argmax(axis=1)])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.input_tags.two_d_array = False
        tags.classifier_tags.multi_label = True
        return tags

    def _expand_columns[T: np.generic](self, matrix: NDArray[T]) -> NDArray[T]:
        """Add zeros for the columns of a multi-label target that no training text had."""
        expanded = np.zeros((len(matrix), len(self.classes_)), matrix.dtype)
        expanded[:, self._columns] = matrix
        return expanded
