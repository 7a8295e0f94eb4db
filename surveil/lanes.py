"""Fixed-width vectors for kernels. `compiler.vectors` gives these operations their code.

A vector is one of LLVM's portable vector values, which it maps to the registers that the processor has: AVX-512,
AVX2, SSE or NEON. Operators work lane by lane and keep the element type, so narrow integers wrap; so do `min`, `max`
and `abs`. A scalar operand stands for a vector of that value. Indices address an array's memory as if it were flat.
Lane counts are constants.
"""

from typing import Any

import numpy as np

Lanes = Any  # a vector, in a kernel's annotations


def load(array: np.ndarray, index: Any, count: int) -> Lanes:
    """`count` elements from `index` on."""


def fetch(array: np.ndarray, index: Any) -> Any:
    """One element, by a load that LLVM will not turn into a gather, which is several times slower than scalar code."""


def store(array: np.ndarray, index: Any, vector: Lanes) -> None:
    """Write a vector of the array's own element type from `index` on."""


def splat(value: Any, count: int) -> Lanes:
    """`count` copies of a scalar."""


def view(vector: Lanes, dtype: type) -> Lanes:
    """The same bytes as another element type."""


def convert(vector: Lanes, dtype: type) -> Lanes:
    """The same values as another integer type, or between signed integers and floats."""


def where(mask: Lanes, chosen: Lanes, otherwise: Lanes) -> Lanes:
    """`chosen` in the lanes where a comparison holds."""


def bits(mask: Lanes) -> Any:
    """A comparison's result as an int64, lane 0 in the lowest bit."""


def count_bits(number: Any) -> Any:
    """How many bits of an int64 are set."""


def lowest_bit(number: Any) -> Any:
    """The position of the lowest set bit of a number that has one."""


def pick(table: Lanes, indices: Lanes) -> Lanes:
    """table[indices], both 16 bytes."""


def dot_pairs(left: Lanes, right: Lanes) -> Lanes:
    """Of two int16 vectors: the products of lanes 2i and 2i + 1, added, as int32."""


def shuffle(vector: Lanes, start: int, step: int) -> Lanes:
    """Lane i becomes lane `start` + i * `step`, counted round the vector. Both are constants."""


def first_lane(vector: Lanes) -> Any:
    """Lane 0, as a scalar."""


def square_root(vector: Lanes) -> Lanes:
    """Of floats."""


def aligned(size: int, dtype: type) -> np.ndarray:
    """For Python: zeros that begin on a cache line. Pages that are never touched take no memory."""
    memory = np.zeros(size * np.dtype(dtype).itemsize + 64, np.uint8)
    start = -memory.ctypes.data % 64
    return memory[start : len(memory) - 64 + start].view(dtype)
