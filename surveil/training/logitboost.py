"""LogitBoost (Friedman, Hastie and Tibshirani) with linear weak classifiers, as in Bouges et al., section 6.

Each step fits the working response by weighted least squares, and adds half of the fit, so that the sum H gives
the posterior of equation 1.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from surveil.cascade.ellipsoid import Rotation
from surveil.cascade.family import Family
from surveil.training.boosting import Boosting, Samples, draw_rows
from surveil.training.learner import Regressor
from surveil.training.recipe import Level

SAMPLE = 2500  # drawn by weight to compare the subwindows
FINALISTS = 3  # subwindows that are then fitted on all samples
MAX_RESPONSE = 4  # of z: a sample that is far on the wrong side must not throw the fit
RIDGE = 1e-3


class Group(NamedTuple):
    """One class of one head's samples."""

    head: int
    samples: Samples
    rotation: Rotation
    responses: np.ndarray
    weights: np.ndarray


def working_response(sums: np.ndarray, label: int) -> tuple[np.ndarray, np.ndarray]:
    """z = (y - p) / w and w = p(1 - p), for samples whose `label` is 1 or -1. Where z would be too large, w grows."""
    error = expit(-2 * label * sums)
    curvature = np.maximum(1 - error, 1 / MAX_RESPONSE)
    return (label / curvature).astype(np.float32), (error * curvature + 1e-12).astype(np.float32)


class LogitBooster(Boosting[Regressor]):
    def _add_weak(self, chooser: int, level: Level) -> Family:
        groups = []
        for number, head in enumerate(self.heads):
            for label, samples in (1, head.faces), (-1, head.others):
                if len(samples.sums):
                    responses, weights = working_response(samples.sums, label)
                    weights *= head.derived.share * samples.counts / samples.counts.sum()
                    groups.append(Group(number, samples, head.variant.rotation, responses, weights))
        subwindows = self._propose(chooser, level)
        _, gains = self._fit(groups, subwindows, SAMPLE)
        subwindows = subwindows[np.argsort(-gains)[:FINALISTS]]
        fits, gains = self._fit(groups, subwindows, None)
        subwindow, weights = subwindows[gains.argmax()], (level.shrinkage * fits[gains.argmax()] / 2).astype(np.float32)
        for head, usable in zip(self.heads, self._usable(subwindow[None])[:, 0], strict=True):
            for samples in (head.faces, head.held_out, head.others) * int(usable):
                rows = np.arange(len(samples.sums))
                vectors = self.learner.vectors(samples.features, rows, subwindow[None], head.variant.rotation)
                samples.sums += vectors[0] @ weights
        return self.learner.linear(subwindow, weights)

    def _fit(self, groups: list[Group], subwindows: np.ndarray, size: int | None) -> tuple[np.ndarray, np.ndarray]:
        """Each subwindow's least squares fit, and how much it lowers their sum; on `size` samples, or on all."""
        usable, total = self._usable(subwindows), sum(group.weights.sum() for group in groups)
        squares, slopes = [], []
        for number, samples, rotation, responses, weights in groups:
            rows, stake = np.arange(len(weights)), weights.sum()
            if size:
                drawn = draw_rows(weights / stake, max(round(size * stake / total), 1), self.rng)
                rows, times = np.unique(drawn, return_counts=True)
                weights = (times * stake / len(drawn)).astype(np.float32)
            roots = np.sqrt(weights / total)
            vectors = self.learner.vectors(samples.features, rows, subwindows, rotation) * roots[:, None]
            squares.append(vectors.mT @ vectors * usable[number, :, None, None])
            slopes.append(roots * responses[rows] @ vectors * usable[number, :, None])
        square, slope = np.sum(squares, axis=0, dtype=float), np.sum(slopes, axis=0, dtype=float)
        fits = np.linalg.solve(square + RIDGE * np.eye(slope.shape[1]), slope[..., None])[..., 0]
        return fits, (fits * slope).sum(axis=1)
