import os

import pytest

from wordvane import FileError
from wordvane.io.atomic import atomic_write


def test_atomic_write_failure_preserves_existing_file(tmp_path):
    path = tmp_path / "model"
    path.write_bytes(b"old")
    with pytest.raises(FileError, match="No space"), atomic_write(path) as file:
        file.write(b"new")
        raise OSError(28, "No space left on device")
    assert path.read_bytes() == b"old"
    assert os.listdir(tmp_path) == ["model"]
