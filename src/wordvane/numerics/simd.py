"""SIMD and atomic intrinsics for kernels. Importing this module does not import Numba.

Each intrinsic is a proxy for the function of the same name in `simd_llvm` or `int8_tile_llvm`.
A `SimdRow` is a matrix row held in vector registers, and supports + - * / != and abs.
"""

import importlib
from collections.abc import Callable
from typing import Any, cast

import numpy as np

from wordvane.utils.batching import ceil_divide
from wordvane.utils.jit import Kernel

# The number of elements in one SIMD vector.
LANE_WIDTH = 16

# The tile of `multiply_int8_tile`. Its sums fit the 32 registers of AVX-512.
INT8_TILE_ROWS = 6
INT8_TILE_QUERIES = 4 * LANE_WIDTH
# The number of adjacent 8-bit products that one lane sums.
INT8_GROUP_SIZE = 4
# AVX2 adds two products in a saturating int16, and 2 × 255 × 63 fits one.
INT8_MAX_QUERY_CODE = 63

# A tuple whose length, which is part of its Numba type, is the number of SIMD vectors in a row.
Lanes = tuple[int, ...]
# This type exists only in compiled code.
SimdRow = Any
# Numba compiles a callee again for a literal or an int32 argument, which this conversion prevents.
to_int64 = cast("Callable[[int], int]", np.int64)


def make_lanes(width: int) -> Lanes:
    """Return the `Lanes` value that fixes, at compile time, a row of `width` padded elements."""
    return (0,) * ceil_divide(width, LANE_WIDTH)


def _make_proxy(name: str, module: str = "simd_llvm") -> Kernel[..., Any]:
    return Kernel(lambda: getattr(importlib.import_module(f"wordvane.numerics.{module}"), name))


count_trailing_zeros = _make_proxy("count_trailing_zeros")
prefetch_item = _make_proxy("prefetch_item")
prefetch_for_write = _make_proxy("prefetch_for_write")
prefetch_row = _make_proxy("prefetch_row")
load_row = _make_proxy("load_row")
store_row = _make_proxy("store_row")
make_zero_row = _make_proxy("make_zero_row")
dot = _make_proxy("dot")
integer_dot = _make_proxy("integer_dot")
multiply_int8_tile = _make_proxy("multiply_int8_tile", "int8_tile_llvm")
atomic_load = _make_proxy("atomic_load")
atomic_add = _make_proxy("atomic_add")
call_function_pointer = _make_proxy("call_function_pointer")
compare_and_swap = _make_proxy("compare_and_swap")
