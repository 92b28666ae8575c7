import os
import subprocess
import sys
from typing import NamedTuple

import numpy as np
import pytest

from wordvane.utils.jit import standalone_kernel

TRAIN_PROGRAM = """
import hashlib, sys, wordvane
sentences = [[f"w{(7 * line + 3 * token) % 50}" for token in range(9)] for line in range(300)]
vectors = wordvane.train(sentences, "skipgram", dimensions=int(sys.argv[1]))
print("numba" in sys.modules, hashlib.sha1(vectors.matrix).hexdigest())
"""


class Scaling(NamedTuple):
    factor: np.float32
    offsets: tuple[int, float]


@standalone_kernel
def scale_cube(cube, scaling, output):
    for i in range(cube.shape[0]):
        for j in range(cube.shape[1]):
            for k in range(cube.shape[2]):
                output[i][j, k] = cube[i, j, k] * scaling.factor + scaling.offsets[1]
    return cube.size + scaling.offsets[0]


@standalone_kernel
def check_positive(value):
    if value <= 0:
        raise ValueError


@pytest.fixture(autouse=True)
def isolate_cache(tmp_path, monkeypatch):
    # The cache is keyed by the package's sources, which do not include this file.
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))


@pytest.mark.parametrize("dtype", [np.int16, np.float64])
def test_standalone_kernel_passes_arrays_numbers_and_tuples(dtype):
    cube, output = np.arange(24, dtype=dtype).reshape(2, 3, 4), np.zeros((2, 3, 4))
    scaling = Scaling(factor=np.float32(0.5), offsets=(-(2**40), 0.1))
    assert scale_cube(cube, output=output, scaling=scaling) == 24 - 2**40
    np.testing.assert_allclose(output, cube * 0.5 + 0.1, rtol=1e-15)


@pytest.mark.parametrize("argument", [np.zeros(6)[::2], np.zeros(2, ">f4"), "text"])
def test_standalone_kernel_rejects_unsupported_argument(argument):
    with pytest.raises(TypeError, match="kernel"):
        check_positive(argument)


def test_standalone_kernel_reports_exception():
    check_positive(1)
    with pytest.raises(RuntimeError, match="check_positive"):
        check_positive(0)


def test_train_uses_numba_only_to_fill_the_cache(tmp_path):
    def run_training(dimensions):
        command = [sys.executable, "-c", TRAIN_PROGRAM, str(dimensions)]
        return subprocess.check_output(command, env=os.environ, text=True).split()

    imports_numba, digest = run_training(20)
    assert imports_numba == "True"
    assert run_training(20) == ["False", digest]
    assert run_training(70)[0] == "False"
    for path in tmp_path.glob("*/*.microkernel.*"):
        path.write_bytes(path.read_bytes()[:500])
    assert run_training(20) == ["False", digest]
