"""Batched teacher inference on threads or Dask, with an optional cache on disk."""

import hashlib
import itertools
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from wordvane.exceptions import SettingError
from wordvane.execution.executor import Executor
from wordvane.io.safetensors_file import open_tensor_file, write_tensor_file
from wordvane.numerics.dense import normalize_rows
from wordvane.training.distillation.teacher import EncodeFunction, Teacher
from wordvane.utils.batching import make_slices
from wordvane.utils.progress import log_info, track_progress

_BATCH_SIZE = 1024
# These two names are stored in cache files.
_CACHE_FILE_KIND = "answers"
_CACHE_ARRAY_NAME = "rows"


@dataclass(frozen=True, kw_only=True)
class CachedTeacherEncoder:
    """A teacher whose output is cached in one file per batch, if `cache_directory` is set."""

    teacher: Teacher
    executor: Executor
    cache_directory: Path | None

    def encode_batches(
        self, texts: Sequence[str], description: str
    ) -> Iterator[tuple[slice, NDArray[np.float32]]]:
        """Yield each batch's slice of `texts` and its L2-normalized embeddings.

        Raises:
            SettingError: If the teacher's embedding size varies between calls.
        """
        batches = make_slices(len(texts), _BATCH_SIZE)
        # Two functions can have the same name, so the cache key includes a sample of the output.
        probe = _encode_batch(texts[:1], self.teacher.encode)
        cache_paths = [self._get_cache_path(texts[batch], probe) for batch in batches]
        miss_mask = [path is None or not path.exists() for path in cache_paths]
        if hit_count := miss_mask.count(False):
            log_info(f"Resuming from {self.cache_directory}, which has {hit_count:,} batches.")
        # Dask would treat a list as several items.
        uncached_texts = (tuple(texts[batch]) for batch in itertools.compress(batches, miss_mask))
        results = self.executor.map(_encode_batch, uncached_texts, self.teacher.encode)
        with track_progress(description, len(texts)) as advance:
            for batch, path, is_miss in zip(batches, cache_paths, miss_mask, strict=True):
                if path and not is_miss:
                    file = open_tensor_file(path, _CACHE_FILE_KIND, verify=True)
                    embeddings = file.read_array(_CACHE_ARRAY_NAME, np.float16, 2)
                else:
                    embeddings = next(results)
                if embeddings.shape[1] != probe.shape[1]:
                    raise SettingError(
                        "teacher returned inconsistent embedding sizes: "
                        f"{probe.shape[1]} and {embeddings.shape[1]}"
                    )
                if path and is_miss:
                    path.parent.mkdir(exist_ok=True)
                    write_tensor_file(path, _CACHE_FILE_KIND, {}, {_CACHE_ARRAY_NAME: embeddings})
                yield batch, embeddings.astype(np.float32)
                advance(len(embeddings))

    def _get_cache_path(self, texts: Sequence[str], probe: NDArray[np.float16]) -> Path | None:
        if self.cache_directory is None:
            return None
        key = json.dumps([self.teacher.metadata, probe.tolist(), list(texts)]).encode()
        return self.cache_directory / f"{hashlib.sha256(key).hexdigest()[:32]}.safetensors"


def _encode_batch(texts: Sequence[str], encode: EncodeFunction) -> NDArray[np.float16]:
    # float16 suffices for unit vectors, and halves the data that is transferred and cached.
    return normalize_rows(encode(list(texts))).astype(np.float16)
