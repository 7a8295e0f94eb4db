"""Everything that decides a training run."""

import json
from pathlib import Path
from typing import Any, Literal, Self

import yaml
from pydantic import Field, model_validator

from surveil.cascade.ellipsoid import Rotation
from surveil.cascade.model import UNCOVERED, Cascade, Posterior
from surveil.cascade.variants import MASKS, Rectangle, Variant
from surveil.errors import SettingsError
from surveil.settings import Settings

Cost = Literal["TP_cost", "FP_cost", "FP_TP_cost"]
Estimate = Literal["fitted", Posterior]  # "fitted" is the sum, with leaves of its own
Features = Literal["rectangles", "census", "modified_census"]


class FaceSet(Settings):
    labels: Path
    occlusion: str = UNCOVERED  # what covers every face of the set
    hard: dict[str, tuple[Any, ...]] = Field(default={})  # attribute values of the faces that only the verifier learns


class Level(Settings):
    size: int = Field(ge=1, le=4096)  # most weak classifiers; fewer, if they reach the goals
    least: int = Field(default=1, ge=1, le=4096)  # fewest weak classifiers, so that a McCascade has some left
    depth: int = Field(default=4, ge=1, le=4)  # of each tree
    features: Features = "rectangles"  # of each look-up table
    detection: float = Field(default=0.995, gt=0, le=1)  # d_min: share of the faces reaching the level that pass it
    measured_on: Literal["held_out", "training"] = "held_out"  # the faces of which d_min must pass
    false_positive: float = Field(default=0.2, ge=0, le=1)  # f_max: the same share of the other windows
    shrinkage: float = Field(default=0.5, gt=0, le=1)
    discrete: bool = False  # discrete AdaBoost: each weak classifier votes with one weight

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.least > self.size:
            raise ValueError("`least` is above `size`")
        return self


class Derived(Settings):
    """A McCascade to derive from the main cascade."""

    occlusion: str = Field(default=UNCOVERED, pattern=r"^[\w-]{1,32}$")
    mask: Rectangle | None = None  # in shares of the window; "lower" and "upper" have their own
    yaw: float = Field(default=0, ge=-90, le=90)
    pitch: float = Field(default=0, ge=-90, le=90)
    axes: tuple[float, float, float] | None = None  # of the ellipsoid; searched for when absent
    yaws: tuple[float, float] | None = None  # of the faces that it is for; 20 degrees either side when absent
    roll: float | None = Field(default=None, ge=0, le=180)  # of those faces; the augmentation's when absent
    sunglasses: float = Field(default=0, ge=0, le=1)  # share of those faces on which a pair is drawn
    share: float = Field(default=0, ge=0)  # weight of its own loss while the main cascade is boosted, against 1
    own: float = Field(default=0, ge=0)  # above 0, levels from the fourth are boosted for it alone, this times as large
    prior: float = Field(default=0.25, gt=0)  # how common its faces are, against 1 for the main cascade's
    detection: tuple[float, ...] = ()  # d_min of its first levels; the others take the main cascade's
    posterior: Estimate | None = None  # when absent: "fitted" for nested trees, "sum" if nested, or "boost"
    k: int = Field(default=3, ge=1, le=255)
    cost: Cost = "TP_cost"

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.mask is None and self.occlusion not in MASKS:
            raise ValueError(f"the occlusion {self.occlusion!r} needs a mask")
        if self.mask and self.occlusion == UNCOVERED:
            raise ValueError("a mask needs the occlusion's name")
        if self.mask and not (min(self.mask[2:]) > 0 and max(map(abs, self.mask)) <= 1):
            raise ValueError("a mask is x, y, width and height in shares of the window, from 0 to 1")
        if self.own and not self.share:
            raise ValueError("levels of its own need a share above 0")
        if self.axes and min(self.axes) <= 0:
            raise ValueError("the ellipsoid's axes must be positive")
        if not all(0 < goal <= 1 for goal in self.detection):
            raise ValueError("a detection goal is above 0 and at most 1")
        return self

    @property
    def variant(self) -> Variant:
        rotation = Rotation(self.yaw, self.pitch, self.axes or Rotation.axes)
        return Variant(self.occlusion, self.mask or MASKS[self.occlusion], rotation)

    @property
    def real_cover(self) -> str:
        """The occlusion of the really covered faces that it learns from."""
        return "upper" if self.sunglasses and self.occlusion == UNCOVERED else self.occlusion

    def detection_goal(self, index: int, level: Level) -> float:
        return self.detection[index] if index < len(self.detection) else level.detection


class Augmentation(Settings):
    mirror: bool = True
    roll: float = Field(default=6, ge=0, le=180)  # degrees, standard deviation
    degraded: float = Field(default=0.3, ge=0, le=1)  # share that is blurred; likewise made noisy, and relit


class SearchRecipe(Settings):
    """The coarse-to-fine search."""

    spacing: int = Field(default=3, ge=2, le=8)  # windows across and down a cell of the coarse grid
    levels: int = Field(default=2, ge=1)  # that a cell's middle window must pass
    detection: float = Field(default=0.98, gt=0, le=1)  # share of faces, anywhere in a cell, for which it does


class VerifierRecipe(Settings):
    rounds: int = Field(default=3, ge=1)  # of mining, then training
    steps: int = Field(default=1000, ge=1)  # batches in a round
    tiles: int = Field(default=50_000, ge=100, le=2_000_000)  # of faces, and of false candidates, in a round


class Recipe(Settings):
    task: Literal["detector", "eyes", "attribute"] = "detector"
    attribute: str | None = None  # for that task: the name of a two-valued attribute of the labels
    faces: tuple[FaceSet, ...] = ()
    backgrounds: tuple[Path, ...] = ()  # folders of pictures with no face
    scenes: tuple[Path, ...] = ()  # labelled pictures: whatever lies between their boxes is background
    held_out: float = Field(default=0.1, gt=0, le=0.5)  # share of each source that sets thresholds and scores
    seed: int = Field(default=0, ge=0)
    family: str = "trees"
    nested: bool = True  # each level adds to the sum of the one before; a plain level starts from 0
    refit: bool = False  # after boosting, each cascade gets the fitted posterior
    fill: float = Field(default=22 / 32, ge=0.3, le=0.9)  # the square root of a face's area, over the window's side
    scales_per_octave: int = Field(default=4, ge=1, le=16)
    derived_step: int = Field(default=1, ge=1, le=4)  # derived cascades scan one row of windows in so many
    augmentation: Augmentation = Augmentation()
    yaws: tuple[float, float] = (-30, 30)  # of the main cascade's faces, where their points tell
    positives: int = Field(default=20_000, ge=100, le=2_000_000)  # augmented copies in all
    negatives: int = Field(default=10_000, ge=100, le=2_000_000)  # mined for each level
    mined_pictures: int = Field(default=2_000, ge=1)  # most varied backgrounds scanned for one level
    scored_pictures: int | None = Field(default=None, ge=1)  # most for a cascade's score scale; as above when absent
    candidates: int = Field(default=4, ge=1, le=1024)  # subwindows tried for each weak classifier
    levels: tuple[Level, ...] = Field(
        default=(
            *(Level(size=n, depth=2, shrinkage=0.8) for n in (12, 20, 32)),
            *(Level(size=n) for n in (32, 64, 128)),
        ),
        min_length=1,
        max_length=256,
    )
    false_windows: float = Field(default=1e-8, ge=0, le=1)  # F: stop once this share of all windows passes
    false_positives: float = Field(default=0.1, gt=0)  # in a held-out background, at a score of 0.5
    derived: tuple[Derived, ...] = ()
    search: SearchRecipe | None = None
    verifier: VerifierRecipe | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.task == "attribute") != bool(self.attribute):
            raise ValueError("the task `attribute` and an attribute's name go together")
        if self.task != "detector" and self.verifier:
            raise ValueError("verifier: only a detector has one")
        if self.refit and (self.search or not self.nested or self.family != "trees"):
            raise ValueError("refit: it needs nested trees without a coarse-to-fine search")
        kinds = [(one.yaw, one.pitch, one.occlusion) for one in (self.main, *self.derived)]
        if len(set(kinds)) < len(kinds):
            raise ValueError("derived: each needs a pose or an occlusion that no other cascade has")
        if len({(one.yaw, one.pitch) for one in self.derived}) < len({one.variant.rotation for one in self.derived}):
            raise ValueError("derived: cascades of one pose need the same axes")
        return self

    def portable(self) -> dict[str, Any]:
        """As JSON for a model's card, with only the last two parts of each path."""
        return json.loads(json.dumps(self.model_dump(), default=lambda path: "/".join(path.parts[-2:])))

    def located(self, folder: Path) -> Self:
        """With relative paths taken from `folder`."""
        faces = tuple(one.model_copy(update={"labels": folder / one.labels}) for one in self.faces)
        lists = {name: tuple(folder / path for path in getattr(self, name)) for name in ("backgrounds", "scenes")}
        return self.model_copy(update={"faces": faces, **lists})

    def entry_for(self, cascade: Cascade) -> Derived:
        kind = cascade.rotation.yaw, cascade.rotation.pitch, cascade.occlusion
        return next(one for one in (self.main, *self.derived) if (one.yaw, one.pitch, one.occlusion) == kind)

    @property
    def main(self) -> Derived:
        """The main cascade, as the variant with nothing missing."""
        return Derived(yaws=self.yaws, share=1, prior=1, posterior="sum")


def read_recipe(path: Path) -> dict[str, Any]:
    try:
        values = yaml.safe_load(path.read_bytes())
    except OSError as error:
        raise SettingsError(f"{path}: {error.strerror}") from None
    except yaml.YAMLError as error:
        raise SettingsError(f"{path}: {' '.join(str(error).split())}") from None
    if not isinstance(values, dict):
        raise SettingsError(f"{path}: a recipe is a mapping of settings")
    return values
