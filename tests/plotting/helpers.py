"""Read the content of matplotlib axes."""

import numpy as np
from matplotlib.colors import to_hex


def normalize(matrix):
    return matrix / np.linalg.norm(matrix, axis=-1, keepdims=True)


def get_points_by_color(ax):
    """Return the points of each group, by color."""
    return {to_hex(c.get_facecolor()[0]): np.asarray(c.get_offsets()) for c in ax.collections}


def get_legend_colors(ax):
    legend = ax.get_legend()
    entries = zip(legend.get_texts(), legend.legend_handles, strict=True)
    return {text.get_text(): to_hex(handle.get_color()) for text, handle in entries}


def get_texts(ax):
    return [text.get_text() for text in ax.texts]
