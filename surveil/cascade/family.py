"""What a family of weak classifiers gives the cascade core.

A family is one module: a frozen dataclass of arrays derived from `Family`, a named tuple of those arrays as its
kernels want them, and the kernels themselves, registered with `implements`. `storage.FAMILIES` names it.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from surveil.cascade.ellipsoid import Rotation
from surveil.jit import overload


class Geometry(NamedTuple):
    """How windows lie on a tile: a part of one scale of the pyramid, small enough to stay in the cache."""

    window: int  # side of a window, in pixels
    step: int  # pixels between neighbouring windows
    halo: int  # pixels around a window that its features depend on
    columns: int  # most windows across a tile
    rows: int  # most windows down a tile
    row_stride: int  # the window at (row, column) has its origin in the planes at row * row_stride + column

    @property
    def patch(self) -> int:
        """Side of the pixels that decide one window."""
        return self.window + 2 * self.halo

    def new_pixels(self) -> np.ndarray:
        """Room for a tile's pixels, and for whole vectors past the end of each row."""
        return np.zeros((self.rows * self.step + self.patch, self.columns * self.step + self.patch + 256), np.uint8)


@dataclass(frozen=True, eq=False)
class Family(ABC):
    """Weak classifiers, one in each row of every field. Their values are half log-odds.

    subwindows: (n, 4) x, y, width, height of the pixels of the window that each reads.
    """

    name: ClassVar[str]
    geometry: ClassVar[Geometry]

    subwindows: np.ndarray

    def __len__(self) -> int:
        return len(self.subwindows)

    def __getitem__(self, rows: Any) -> Self:
        return type(self)(**{name: column[rows] for name, column in self.columns().items()})

    def columns(self) -> dict[str, np.ndarray]:
        return {column.name: getattr(self, column.name) for column in fields(self)}

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        return cls(**{name: np.concatenate([getattr(part, name) for part in parts]) for name in parts[0].columns()})

    def sievable(self) -> bool:
        """Whether `sieve` can run all of these weak classifiers."""
        return False

    @abstractmethod
    def check(self) -> None:
        """Raise ValueError unless the kernels can run these arrays without leaving their bounds."""

    @abstractmethod
    def moved(self, rotation: Rotation) -> Self:
        """The weak classifiers with their subwindows moved to where they lie on a turned face."""

    @abstractmethod
    def tables(self) -> tuple[Any, ...]:
        """The named tuple that this family's kernels take as `weak`."""

    @classmethod
    @abstractmethod
    def new_planes(cls) -> np.ndarray:
        """Room for the feature planes of the largest tile."""


def fill_planes(weak: Any, pixels: np.ndarray, columns: int, rows: int, planes: np.ndarray) -> None:
    """Kernel: compute the planes for `columns` by `rows` windows, the first at (halo, halo) of `pixels`."""
    raise NotImplementedError


def respond(weak: Any, start: int, stop: int, planes: np.ndarray, origins: np.ndarray, out: np.ndarray) -> None:
    """Kernel: out[i] = the sum of weak classifiers `start` to `stop` on the window at origins[i]."""
    raise NotImplementedError


def sieve(plan: Any, view: int, planes: np.ndarray, origin: int, columns: int, windows: Any) -> None:
    """Kernel: append to the view's windows those of one row that pass the first `plan.sieved` levels."""
    raise NotImplementedError


def implements(generic: Callable[..., Any], tables: type) -> Callable[[Any], Any]:
    """Register a function as the kernel `generic` for a family's named tuple. Its signature must be the same."""

    def register(function: Any) -> Any:
        def choose(*arguments: Any) -> Any:
            first = arguments[0]
            weak = first.types[0] if generic is sieve else first
            return function if weak.instance_class is tables else None

        overload(generic, choose, inlined=generic is sieve)
        return function

    return register


def check_array(name: str, array: np.ndarray, dtype: type, shape: tuple[int, ...]) -> None:
    if array.dtype != dtype or array.shape != shape:
        raise ValueError(f"{name} should be {np.dtype(dtype)} of shape {shape}, not {array.dtype} of {array.shape}")
    if not np.isfinite(array).all():
        raise ValueError(f"{name} holds a value that is not finite")


def check_subwindows(subwindows: np.ndarray, window: int, least: int) -> None:
    """For a family whose kernels read where the subwindows say: each lies in the window, with sides of `least`."""
    check_array("subwindows", subwindows, np.int16, (len(subwindows), 4))
    corners, sides = subwindows[:, :2].astype(int), subwindows[:, 2:]
    if (corners < 0).any() or (sides < least).any() or (corners + sides > window).any():
        raise ValueError("a subwindow is too small, or leaves its window")


def move_on_grid(subwindows: np.ndarray, rotation: Rotation, window: int, grid: int, unit: Any) -> np.ndarray:
    """Subwindows on a turned face, with their corners on multiples of `grid` and their sides on those of `unit`."""
    moved = rotation.move_subwindows(subwindows / window) * window
    sides = np.maximum((moved[:, 2:] / unit).round(), 1) * unit
    corners = ((moved[:, :2] + (moved[:, 2:] - sides) / 2) / grid).round() * grid
    return np.hstack([corners.clip(0, window - sides), sides]).astype(np.int16)


def corner_offsets(rectangles: np.ndarray, across: int, down: int) -> np.ndarray:
    """Where an integral image with these strides holds each rectangle's corners, in reading order."""
    x, y, width, height = np.moveaxis(rectangles.astype(np.int64), -1, 0)
    first = x * across + y * down
    return np.stack([first, first + width * across, first + height * down, first + width * across + height * down], -1)
