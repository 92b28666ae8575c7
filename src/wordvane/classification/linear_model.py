"""The model that `train_classifier` fits, and its native file."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordvane.classification.calibration import Calibration
from wordvane.classification.classifier import Classifier
from wordvane.classification.features import FeatureExtractor
from wordvane.classification.ngrams import FEATURE_VERSION, MAX_BUCKET_COUNT
from wordvane.classification.report import ClassificationReport
from wordvane.classification.svm import GROUP_SIZE, allocate_weights, compute_scores
from wordvane.exceptions import FileError
from wordvane.formats.native import decode_vectors, encode_vectors
from wordvane.formats.source import ModelFile
from wordvane.io.safetensors_file import (
    StreamedArray,
    TensorFile,
    check_native_extension,
    open_tensor_file,
    write_tensor_file,
)
from wordvane.utils.batching import make_slices
from wordvane.utils.types import PathLike

_KIND = "classifier"
_ROWS_PER_CHUNK = 1 << 14


@dataclass(frozen=True, eq=False, kw_only=True)
class LinearModel:
    """Calibrated linear scores of a text's features.

    Attributes:
        extractor: Computes the features.
        weights: An array of shape (group_count, feature_count, GROUP_SIZE).
        calibration: Converts scores to probabilities.
    """

    extractor: FeatureExtractor
    weights: NDArray[np.float32]
    calibration: Calibration

    def compute_probabilities(self, texts: Sequence[str]) -> NDArray[np.float64]:
        """Compute the probabilities, of shape (text_count, label_count)."""
        scores = compute_scores(self.extractor.transform(texts), self.weights)
        return self.calibration.compute_probabilities(scores[:, : len(self.calibration.offsets)])

    def save(self, path: PathLike, classifier: Classifier) -> None:
        """Write a native file. Embeddings are stored under the names of a file of vectors."""
        check_native_extension(path)
        extractor, label_count = self.extractor, len(classifier.labels)
        description: dict[str, Any] = {}
        arrays: dict[str, Any] = {}
        if extractor.vectors is not None:
            description, arrays = encode_vectors(extractor.vectors)
        description[_KIND] = {
            "feature_version": FEATURE_VERSION,
            "labels": classifier.labels,
            "is_multilabel": classifier.is_multilabel,
            "requires_label": classifier.requires_label,
            "text_column": classifier.text_column,
            "label_field": classifier.label_field,
            "report": classifier.report and asdict(classifier.report),
            "bucket_count": extractor.bucket_count,
            "document_count": extractor.document_count,
            "vector_norm": extractor.vector_norm,
            "score_scale": self.calibration.scale,
        }
        weight_chunks = (
            np.hstack(list(self.weights[:, rows]))[:, :label_count]
            for rows in make_slices(extractor.feature_count, _ROWS_PER_CHUNK)
        )
        arrays |= {
            "feature_buckets": extractor.buckets,
            "document_frequencies": extractor.document_frequencies,
            "logit_offsets": self.calibration.offsets,
            "feature_weights": StreamedArray(
                np.float32, (extractor.feature_count, label_count), weight_chunks
            ),
        }
        write_tensor_file(path, _KIND, description, arrays)


def read_native_classifier(source: ModelFile) -> Classifier:
    """Read and verify a file that `LinearModel.save` wrote."""
    tensors = open_tensor_file(source.get_local_path(), _KIND, verify=True, name=source.name)
    try:
        settings = tensors.description[_KIND]
        if settings["feature_version"] != FEATURE_VERSION:
            raise FileError(
                f"{source.name} has feature version {settings['feature_version']!r}, but this "
                f"release reads version {FEATURE_VERSION}: upgrade wordvane"
            )
        return Classifier(
            labels=tuple(settings["labels"]),
            is_multilabel=settings["is_multilabel"],
            model=_read_model(source, tensors, settings),
            report=settings["report"] and ClassificationReport(**settings["report"]),
            requires_label=settings["requires_label"],
            text_column=settings["text_column"],
            label_field=settings["label_field"],
        )
    except (KeyError, TypeError, IndexError, ValueError) as error:
        raise tensors.make_corruption_error(f"{type(error).__name__}: {error}") from error


def _read_model(source: ModelFile, tensors: TensorFile, settings: dict[str, Any]) -> LinearModel:
    extractor = FeatureExtractor(
        bucket_count=settings["bucket_count"],
        buckets=tensors.read_array("feature_buckets", np.int32, 1),
        document_frequencies=tensors.read_array("document_frequencies", np.int32, 1),
        document_count=int(settings["document_count"]),
        vectors=decode_vectors(source, tensors) if "matrix" in tensors else None,
        vector_norm=float(settings["vector_norm"]),
    )
    offsets = tensors.read_array("logit_offsets", np.float64, 1)
    matrix = tensors.read_array("feature_weights", np.float32, 2)
    bucket_count, buckets = extractor.bucket_count, extractor.buckets
    # The kernels check no bounds.
    is_consistent = (
        2 <= bucket_count <= MAX_BUCKET_COUNT
        and bucket_count & (bucket_count - 1) == 0
        and 0 <= buckets.min(initial=0) <= buckets.max(initial=0) < bucket_count
        and len(extractor.document_frequencies) == len(buckets)
        and matrix.shape == (extractor.feature_count, len(offsets))
        and len(settings["labels"]) == len(offsets) > 0
    )
    if not is_consistent:
        raise tensors.make_corruption_error("its buckets, weights and labels do not match")
    weights = allocate_weights(*matrix.shape)
    for group, columns in enumerate(make_slices(len(offsets), GROUP_SIZE)):
        weights[group, :, : columns.stop - columns.start] = matrix[:, columns]
    calibration = Calibration(float(settings["score_scale"]), offsets, settings["is_multilabel"])
    return LinearModel(extractor=extractor, weights=weights, calibration=calibration)
