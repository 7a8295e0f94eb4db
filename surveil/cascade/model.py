"""A cascade as data, and a model as the cascades that work together."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple, Self, get_args

import numpy as np

from surveil.cascade.ellipsoid import Rotation
from surveil.cascade.family import Family, check_array

# What a level compares with its threshold: "sum" is H itself, and the others are the logarithm of the product of
# the levels' posteriors (Bouges et al., equation 5), each estimated by equation 7, 8 or 9.
Posterior = Literal["sum", "boost", "knn", "comb"]
POSTERIORS: tuple[Posterior, ...] = get_args(Posterior)

UNCOVERED = "none"
MAX_OCCLUSIONS = 7  # for each pose
MAX_POSES = 15
MAX_LEVELS = 256
MAX_NEIGHBOURS = 255


class Exemplars(NamedTuple):
    """The training set of the k-NN posterior. Each level has its own, as many as the others."""

    values: np.ndarray  # (weak classifiers, m) float32: each one's value on the exemplars of its level
    faces: np.ndarray  # (m,) bool
    k: int


class Search(NamedTuple):
    """The coarse-to-fine search of `detection.coarse_to_fine`."""

    spacing: int  # windows across and down a cell of the coarse grid
    levels: int  # that a cell's middle window must pass
    slack: float  # by which their thresholds are lowered for it


@dataclass(frozen=True, eq=False)
class Cascade:
    """A boosted cascade, or a McCascade if some of its weak classifiers are not `available`.

    levels: (n,) int32 level of each weak classifier, rising. thresholds: (levels,) float32.
    nested: each level adds to the sum of the one before.
    box: the face within the window, as x, y, width, height in shares of the window's side.
    calibration: slope and offset that turn the last level's sum into log-odds on the scale of all cascades.
    """

    weak: Family
    levels: np.ndarray
    thresholds: np.ndarray
    available: np.ndarray
    box: tuple[float, ...]
    nested: bool = True
    posterior: Posterior = "sum"
    exemplars: Exemplars | None = None
    calibration: tuple[float, ...] = (2.0, 0.0)
    occlusion: str = UNCOVERED
    rotation: Rotation = field(default_factory=Rotation)

    @property
    def depth(self) -> int:
        """The number of levels."""
        return len(self.thresholds)

    @property
    def title(self) -> str:
        angles = {"yaw": self.rotation.yaw, "pitch": self.rotation.pitch}
        parts = [f"{name} {angle:+g}" for name, angle in angles.items() if angle]
        return ", ".join(parts + [self.occlusion] * (self.occlusion != UNCOVERED)) or "main"

    def shares(self, other: "Cascade") -> bool:
        """Whether both have the same weak classifiers, available or not."""
        mine, theirs = ((one.levels, *one.weak.columns().values()) for one in (self, other))
        return len(mine) == len(theirs) and all(map(np.array_equal, mine, theirs))

    def first(self, depth: int) -> Self:
        """The cascade without its later levels."""
        return replace(self.rows(self.levels < depth), thresholds=self.thresholds[:depth])

    def rows(self, rows: np.ndarray) -> Self:
        """With only these weak classifiers, in this order."""
        return replace(
            self,
            weak=self.weak[rows],
            levels=self.levels[rows],
            available=self.available[rows],
            exemplars=self.exemplars and self.exemplars._replace(values=self.exemplars.values[rows]),
        )

    def without(self, missing: np.ndarray) -> Self:
        """The naive approach (section 3.1): the `missing` weak classifiers give zero, and thresholds stay."""
        return replace(self, available=self.available & ~missing)

    def check(self) -> None:
        """Raise ValueError unless the kernels can run this cascade."""
        count = len(self.weak)
        self.weak.check()
        check_array("subwindows", self.weak.subwindows, np.int16, (count, 4))
        check_array("levels", self.levels, np.int32, (count,))
        check_array("thresholds", self.thresholds, np.float32, (self.depth,))
        check_array("available", self.available, np.bool_, (count,))
        check_array("box", np.array(self.box, float), np.float64, (4,))
        check_array("calibration", np.array(self.calibration, float), np.float64, (2,))
        if not 0 < self.depth <= MAX_LEVELS:
            raise ValueError(f"a cascade has 1 to {MAX_LEVELS} levels")
        if (np.diff(self.levels, prepend=0, append=self.depth - 1) < 0).any():
            raise ValueError("the levels are out of order")
        if not all(0.05 <= side <= 2 for side in self.box[2:]) or max(map(abs, self.box[:2])) > 2:
            raise ValueError("the face's box does not fit the window")
        if not 0 < self.calibration[0] < 1e6 or abs(self.calibration[1]) > 1e6:
            raise ValueError("the calibration is out of range")
        if self.posterior not in POSTERIORS:
            raise ValueError(f"the posterior {self.posterior!r} is unknown")
        if self.exemplars:
            values, faces, k = self.exemplars
            check_array("exemplar labels", faces, np.bool_, (faces.size,))
            check_array("exemplars", values, np.float32, (count, faces.size))
            if not 1 <= k <= min(faces.size, MAX_NEIGHBOURS):
                raise ValueError(f"k must be from 1 to {MAX_NEIGHBOURS}, and at most the number of exemplars")
        elif self.posterior in ("knn", "comb"):
            raise ValueError(f"the posterior {self.posterior} needs exemplars")


@dataclass(frozen=True, eq=False)
class Model:
    """The main cascade, then those derived from it. Cascades of one pose share their weak classifiers.

    verifier: the arrays of a network that rescores the merged faces, or nothing.
    card: how the model was made, as JSON.
    derived_step: the main cascade scans every row of windows, and the others one row in so many.
    search: how most windows are skipped; without it, all are scanned.
    """

    cascades: tuple[Cascade, ...]
    scales_per_octave: int = 4
    verifier: Mapping[str, np.ndarray] = field(default_factory=dict)
    card: Mapping[str, Any] = field(default_factory=dict)
    derived_step: int = 1
    search: Search | None = None

    @property
    def main(self) -> Cascade:
        return self.cascades[0]

    def views(self) -> list[list[Cascade]]:
        """The cascades of each pose, in order: the first of each gathers the evidence for the others."""
        poses: dict[tuple[float, float], list[Cascade]] = {}
        for cascade in self.cascades:
            poses.setdefault((cascade.rotation.yaw, cascade.rotation.pitch), []).append(cascade)
        return list(poses.values())

    def including(self, cascade: Cascade) -> Self:
        """With one more cascade, in the place of any of its kind, and of its pose's if they have other subwindows."""
        pose = cascade.rotation.yaw, cascade.rotation.pitch
        cascades = {one.title: one for one in (*self.cascades, cascade)}
        view = [one for one in cascades.values() if (one.rotation.yaw, one.rotation.pitch) == pose]
        if not all(map(cascade.shares, view)):
            alike = [one for one in view if np.array_equal(one.weak.subwindows, cascade.weak.subwindows)]
            cascades = {title: one for title, one in cascades.items() if one in alike or one not in view}
            cascades |= {one.title: one for one in _one_table(alike, cascade)}
        return replace(self, cascades=tuple(cascades.values()))

    def check(self) -> None:
        """Raise ValueError unless the kernels can run this model."""
        if not 1 <= self.scales_per_octave <= 16:
            raise ValueError("there are 1 to 16 scales in an octave")
        if not 1 <= self.derived_step <= 4:
            raise ValueError("derived cascades scan one row in 1 to 4")
        if self.search and not (2 <= self.search.spacing <= 8 and self.search.levels > 0 <= self.search.slack < 1e6):
            raise ValueError("the coarse-to-fine search is out of range")
        views = self.views()
        if not 0 < len(views) <= MAX_POSES or max(map(len, views)) > MAX_OCCLUSIONS + 1:
            raise ValueError(f"a model has 1 to {MAX_POSES} poses, each with at most {MAX_OCCLUSIONS} occlusions")
        for cascade in self.cascades:
            cascade.check()
            if (cascade.depth, cascade.nested) != (self.main.depth, self.main.nested):
                raise ValueError("the cascades differ in their levels")
        for first, *others in views:
            if not all(map(first.shares, others)):
                raise ValueError("the cascades of one pose differ in their weak classifiers")


def _one_table(view: list[Cascade], new: Cascade) -> list[Cascade]:
    """The cascades of a pose, sharing a table again: where the `new` one's weak classifiers differ, it holds both."""
    old = next((one for one in view if one is not new), new)
    columns = zip(old.weak.columns().values(), new.weak.columns().values(), strict=True)
    differs = np.any([(mine != theirs).reshape(len(mine), -1).any(axis=1) for mine, theirs in columns], axis=0)
    weak, twice = old.weak.join([old.weak, new.weak]), np.tile(np.arange(len(differs)), 2)
    joined = []
    for one in view:
        second = differs & (one is new)
        available = np.concatenate([one.available & ~second, one.available & second])
        joined.append(replace(one.rows(twice), weak=weak, available=available))
    used = np.flatnonzero(np.any([one.available for one in joined], axis=0))
    return [one.rows(used[np.argsort(one.levels[used], kind="stable")]) for one in joined]
