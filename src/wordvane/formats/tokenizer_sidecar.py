"""The file that keeps a token table's tokenizer beside a format that cannot store it.

The rows of a token table are word pieces, which only its own tokenizer can find in a text.
"""

import json
import os
from pathlib import Path

from wordvane.io.atomic import atomic_write
from wordvane.io.streams import wrap_read_errors
from wordvane.utils.progress import log_info
from wordvane.utils.types import PathLike
from wordvane.vectors.vectors import Vectors

_SUFFIX = ".wordvane-tokenizer.json"


def write_tokenizer_sidecar(vectors: Vectors, model_path: PathLike) -> None:
    """Write the sidecar of a token table, or remove that of a model that was just replaced."""
    path = _get_sidecar_path(model_path)
    config = vectors.tokenizer_config or {}
    if config.get("rule") != "pieces" and not config.get("word_start"):
        path.unlink(missing_ok=True)
        return
    metadata: dict[str, object] = {"tokenizer": config}
    if vectors.pooling is not None:
        metadata["pooling"] = vectors.pooling.to_dict()
    with atomic_write(path) as file:
        file.write(json.dumps({"dimensions": vectors.dimensions, "metadata": metadata}).encode())
    log_info(f"Wrote the tokenizer to {path.name}; keep it in the same directory as the model.")


def apply_tokenizer_sidecar(vectors: Vectors, model_path: PathLike) -> Vectors:
    """Return `vectors` with the tokenizer and pooling of the model's sidecar, if it has one."""
    path = _get_sidecar_path(model_path)
    if not os.path.isfile(path):
        return vectors
    with wrap_read_errors(path):
        content = json.loads(path.read_bytes())
    # Another program may have replaced the model.
    if content["dimensions"] != vectors.dimensions:
        return vectors
    return vectors.replace(extra_metadata=content["metadata"])


def _get_sidecar_path(model_path: PathLike) -> Path:
    return Path(os.path.expanduser(model_path) + _SUFFIX)
