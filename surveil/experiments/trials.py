"""A cascade of three levels with weak classifiers missing at random, judged on raw windows (sections 6.2 and 6.3).

A k-NN posterior is too slow to scan with hundreds of times, and a ROC curve needs only a sample of the windows.
"""

import logging
from dataclasses import dataclass
from functools import cached_property
from itertools import cycle, product
from typing import NamedTuple

import numpy as np

from surveil.boxes import areas, centres
from surveil.cascade.model import Cascade, Posterior
from surveil.cascade.patches import trace
from surveil.detection.octaves import build_octaves
from surveil.detection.pyramid import cut, new_resampler
from surveil.evaluation.curves import Curve
from surveil.evaluation.matching import NEVER
from surveil.experiments.lab import Lab
from surveil.training.backgrounds import Background
from surveil.training.mccascade import Calibrator
from surveil.training.mining import draw
from surveil.training.recipe import Cost

log = logging.getLogger(__name__)

SIZES = (5, 10, 25)
D_MIN, F_MAX = 0.998, 0.5
POSITIVES, NEGATIVES = 4000, 8000
CALIBRATION_FACES, CALIBRATION_OTHERS, POOL, TEST_OTHERS = 2500, 1500, 30_000, 20_000
FALSE_RATES = np.logspace(-4, 0, 49)  # at which each ROC curve is kept
_AROUND = np.array(list(product((-1, 0, 1), repeat=3)))  # steps in scale, x and y from the window that fits a face


class Method(NamedTuple):
    """No posterior is the naive approach."""

    posterior: Posterior | None = None
    cost: Cost = "TP_cost"
    k: int = 3


class Trial(NamedTuple):
    """A row for each choice of the missing. true, false: percentages that pass the calibrated thresholds."""

    roc: np.ndarray  # the detection rate at each of FALSE_RATES
    true: np.ndarray
    false: np.ndarray
    levels: np.ndarray  # that a false window goes through, on average


def choices(levels: np.ndarray, percent: int, rng: np.random.Generator) -> list[np.ndarray]:
    """Masks of the missing: two random sets for each level, in every combination."""
    sets = []
    for level in np.unique(levels):
        rows = np.flatnonzero(levels == level)
        count = min((len(rows) * percent + 49) // 100, len(rows) - 1)
        sets.append([rng.choice(rows, count, replace=False) for _ in range(2)])
    return [np.isin(np.arange(len(levels)), np.concatenate(chosen)) for chosen in product(*sets)]


def judge(cascade: Cascade, faces: np.ndarray, others: np.ndarray) -> tuple[np.ndarray, float, float, float]:
    """One row of a `Trial`. faces: (faces, windows, side, side); the best window of each counts.

    The curve moves the last threshold, and leaves the others as they are.
    """
    true, false = (trace(cascade, patches)[0] for patches in (faces.reshape(-1, *others.shape[1:]), others))
    entered = np.cumprod(false >= cascade.thresholds, axis=1)[:, :-1].sum(axis=1) + 1
    true, false = (
        np.where((side[:, :-1] >= cascade.thresholds[:-1]).all(axis=1), side[:, -1], NEVER) for side in (true, false)
    )
    true = true.reshape(len(faces), -1).max(axis=1)
    passed = [100 * float(np.mean(side >= cascade.thresholds[-1])) for side in (true, false)]
    return (
        Curve.sweep(true, false).recall_at(FALSE_RATES * len(false) + 1e-6),
        passed[0],
        passed[1],
        float(entered.mean()),
    )


@dataclass(eq=False)
class Trials:
    lab: Lab

    def run(self, percent: int, method: Method) -> Trial:
        def measure() -> list[list]:
            log.info("%d%% missing: %s", percent, " ".join(map(str, method)) if method.posterior else "naive")
            masks = choices(self.cascade.levels, percent, np.random.default_rng([self.lab.recipe.seed, percent]))
            rows = []
            for missing in masks[: self.lab.count(len(masks), 2) if percent else 1]:
                cascade = self.cascade.without(missing)
                if method.posterior:
                    cascade = self._calibrator.calibrate(cascade, method.posterior, method.cost, method.k)
                rows.append(judge(cascade, *self._windows))
            return [np.array(column).tolist() for column in zip(*rows, strict=True)]

        return Trial(
            *map(np.array, self.lab.notebook.figures(f"missing {percent} {' '.join(map(str, method))}", measure))
        )

    @cached_property
    def cascade(self) -> Cascade:
        lab, known = self.lab, self.lab.recipe.levels
        levels = [
            known[min(index, len(known) - 1)].model_dump()
            | {"size": size, "least": size, "detection": D_MIN, "false_positive": 0}
            for index, size in enumerate(SIZES)
        ]
        sizes = {"positives": lab.count(POSITIVES, 200), "negatives": lab.count(NEGATIVES, 1000)}
        return lab.train("three levels", {"levels": levels, "false_windows": 0, **sizes}).main

    @cached_property
    def _calibrator(self) -> Calibrator:
        """Bootstraps on a pool of windows from the training backgrounds."""
        lab, data, geometry = self.lab, self.lab.data, self.cascade.weak.geometry
        rng, wanted = data.random(20), lab.count(CALIBRATION_OTHERS, 100)
        faces = data.renderer(geometry).render(data.recipe.main, lab.count(CALIBRATION_FACES, 100), True, rng).patches
        pool = rng.permutation(draw(geometry, cycle(data.pictures(rng)), lab.count(POOL, 1000), rng).patches)

        def bootstrap(cascade: Cascade | None) -> np.ndarray:
            if cascade is None:
                return pool[:wanted]
            found = []
            for start in range(0, len(pool), wanted):
                part = pool[start : start + wanted]
                found.append(part[(trace(cascade, part)[0] >= cascade.thresholds).all(axis=1)])
                if sum(map(len, found)) >= wanted:
                    break
            return np.concatenate(found)[:wanted]

        return Calibrator(faces, bootstrap, [(D_MIN, F_MAX)] * len(SIZES))

    @cached_property
    def _windows(self) -> tuple[np.ndarray, np.ndarray]:
        """Of the test set: those around each face, and others at random."""
        labelled, geometry, scratch = self.lab.open_set("cmu"), self.cascade.weak.geometry, new_resampler()
        box, faces, pictures = np.array(self.cascade.box) * geometry.window, [], []
        for labels, picture in zip(labelled.labels, labelled.pictures(), strict=True):
            octaves = build_octaves(picture)
            for face in labels.boxes[~labels.ignored]:
                scales = np.sqrt(areas(face) / areas(box)) * 2 ** (_AROUND[:, :1] / self.lab.model.scales_per_octave)
                corners = centres(face) / scales - centres(box) - geometry.halo + _AROUND[:, 1:] * geometry.step
                faces.append(cut(octaves, np.hstack([scales, corners]), geometry.patch, scratch))
            pictures.append(Background(picture, labels.boxes, labels.ignored))
        rng = np.random.default_rng(self.lab.recipe.seed)
        return np.array(faces), draw(geometry, cycle(pictures), self.lab.count(TEST_OTHERS, 1000), rng).patches
