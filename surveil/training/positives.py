"""Faces as a cascade's windows see them: chosen by pose and occlusion, aligned, and augmented."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from surveil.boxes import centres
from surveil.cascade.family import Geometry
from surveil.cascade.model import UNCOVERED
from surveil.training.augmentation import cut_off, degrade, similarity, warp, warp_boxes
from surveil.training.covers import cover, wear_sunglasses
from surveil.training.faces import MIN_FACES, SIZE, Faces
from surveil.training.recipe import Derived, Recipe

REAL_COVERS = 0.4  # share of an occlusion's samples that are really covered, if any are
TOLERANCE = 20  # degrees either side of a cascade's angle


class Positives(NamedTuple):
    patches: np.ndarray
    box: tuple[float, ...]  # where the faces lie in the window, on average


@dataclass(frozen=True)
class Renderer:
    faces: Faces
    recipe: Recipe
    geometry: Geometry

    def has_faces_for(self, derived: Derived) -> bool:
        return min(len(self._choose(derived, held_out)) for held_out in (False, True)) >= MIN_FACES

    def render(self, derived: Derived, count: int, held_out: bool, rng: np.random.Generator) -> Positives:
        """`count` augmented patches of the training or the held-out faces that suit a cascade."""
        faces = self._choose(derived, held_out)
        shaded = (faces.occlusions == "upper") | wear_sunglasses(faces.tiles, faces.points)
        real = shaded if derived.real_cover == "upper" else faces.occlusions != UNCOVERED
        share = REAL_COVERS * (1 if derived.real_cover == derived.occlusion else derived.sunglasses)
        chances = np.where(real, share / max(real.sum(), 1), (1 - share) / max((~real).sum(), 1))
        rows = np.searchsorted(np.cumsum(chances / chances.sum()), (np.arange(count) + rng.random()) / count)
        anchors, scales, home = self._alignment(faces)
        window, halo, step = self.geometry.window, self.geometry.halo, self.geometry.step
        target = derived.variant.rotation.move(home) * window + halo
        is_derived = derived.occlusion != UNCOVERED or derived.variant.rotation
        # A face more than one step from a scanned row is left to the neighbouring scales.
        spacing = step, step * (min(self.recipe.derived_step, 2) if is_derived else 1)
        settings, side = self.recipe.augmentation, self.geometry.patch
        roll = settings.roll if derived.roll is None else derived.roll
        patches, boxes = np.empty((count, side, side), np.uint8), np.empty((count, 4))
        for i, row in enumerate(rng.permutation(rows.clip(max=len(faces) - 1))):
            tile = faces.tiles[row] if real[row] else cover(faces.tiles[row], faces.points[row], derived.occlusion, rng)
            if derived.sunglasses and not shaded[row] and rng.random() < derived.sunglasses:
                tile = cover(tile, faces.points[row], "upper", rng)
            zoom = scales[row] * 2 ** (rng.uniform(-0.5, 0.5) / self.recipe.scales_per_octave)
            stretch = np.exp(rng.normal(0, 0.025))
            flip = -1 if settings.mirror and not derived.yaw and rng.random() < 0.5 else 1
            shifted = target + rng.uniform(-0.5, 0.5, 2) * spacing
            matrix = similarity(anchors[row], shifted, (flip * zoom * stretch, zoom / stretch), rng.normal(0, roll))
            boxes[i] = warp_boxes(faces.boxes[row], matrix)
            patch = degrade(warp(tile, matrix, (side, side)), settings.degraded, rng)
            patches[i] = cut_off(patch, boxes[i], rng) if rng.random() < settings.degraded / 4 else patch
        return Positives(patches, tuple(((boxes.mean(axis=0) - (halo, halo, 0, 0)) / window).tolist()))

    def _choose(self, derived: Derived, held_out: bool) -> Faces:
        faces = self.faces
        faces = faces[
            ~faces.hard & (faces.held_out == held_out) & np.isin(faces.occlusions, [UNCOVERED, derived.real_cover])
        ]
        yaws, pitches = faces.poses()
        if derived.yaw and self.recipe.augmentation.mirror:
            faces, yaws = faces.mirrored(yaws * derived.yaw < 0), np.abs(yaws) * np.sign(derived.yaw)
        low, high = derived.yaws or (
            self.recipe.yaws if not derived.yaw else (derived.yaw - TOLERANCE, derived.yaw + TOLERANCE)
        )
        suits = (yaws >= low) & (yaws <= high)
        if derived.pitch:
            suits &= np.abs(pitches - derived.pitch) <= TOLERANCE / 2
        return faces[suits & faces.marked if derived.variant.rotation else suits]

    def _alignment(self, faces: Faces) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each face's anchor and scale, by its points if it has them; and the anchor's place in an upright window."""
        everyone = self.faces
        longest = np.median(everyone.boxes[:, 2:].max(axis=1))
        scale = self.geometry.window * min(self.recipe.fill / SIZE, 0.9 / longest)
        if not everyone.marked.any():
            return centres(faces.boxes), np.full(len(faces), scale), np.array([0.5, 0.5])
        middles, downs = everyone.frames()
        drop = np.nanmedian(middles[:, 1] - centres(everyone.boxes)[:, 1])
        usual = np.nanmedian(np.hypot(*downs.T))
        middles, downs = faces.frames()
        anchors = np.where(faces.marked[:, None], middles, centres(faces.boxes) + np.array([0, drop]))
        sizes = np.sqrt(np.nan_to_num(np.hypot(*downs.T) / usual, nan=1)).clip(0.87, 1.15)
        return anchors, scale / sizes, np.array([0.5, 0.5 + drop * scale / self.geometry.window])
