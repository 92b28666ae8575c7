"""Type aliases that can be imported without NumPy."""

import os

PathLike = str | os.PathLike[str]
