"""`fasttext.util`: downloading the Common Crawl vectors, and reducing a model's dimensions."""

import os
import shutil

from wordvane.compat.fasttext.model import _FastText
from wordvane.io.atomic import atomic_write
from wordvane.io.streams import open_input
from wordvane.numerics.svd import compute_truncated_svd
from wordvane.utils.validation import check_choice, check_integer

_VECTORS_URL = "https://dl.fbaipublicfiles.com/fasttext/vectors-crawl"
# fastText fits the projection to this many rows.
_PCA_ROW_COUNT = 100_000


def download_model(lang_id: str, if_exists: str = "strict") -> str | None:
    """Download and decompress a language's Common Crawl model into the current directory.

    Args:
        lang_id: The language code, such as "en".
        if_exists: If the file exists, "ignore" returns its name, "strict" returns None, and
            "overwrite" downloads it again.

    Returns:
        The file's name, such as "cc.en.300.bin".
    """
    check_choice("if_exists", if_exists, ("strict", "ignore", "overwrite"))
    if not lang_id.isalpha():
        raise ValueError(f"lang_id must be a language code such as 'en', not {lang_id!r}")
    file_name = f"cc.{lang_id}.300.bin"
    if os.path.isfile(file_name) and if_exists != "overwrite":
        return file_name if if_exists == "ignore" else None
    with open_input(f"{_VECTORS_URL}/{file_name}.gz") as stream, atomic_write(file_name) as file:
        shutil.copyfileobj(stream, file)
    return file_name


def reduce_model(ft_model: _FastText, target_dim: int) -> _FastText:
    """Project both matrices of `ft_model` onto its first principal components, in place."""
    check_integer("target_dim", target_dim, 1, ft_model.get_dimension())
    input_matrix, output_matrix = ft_model._file.input_matrix, ft_model._file.output_matrix
    sample = input_matrix[:_PCA_ROW_COUNT]
    axes = compute_truncated_svd(sample - sample.mean(axis=0), target_dim).components.T
    axes = axes.astype(input_matrix.dtype)
    ft_model.set_matrices(input_matrix @ axes, output_matrix @ axes)
    return ft_model
