"""Algorithm 1 of Bouges et al.: the thresholds of a cascade with missing weak classifiers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from surveil.cascade.model import Cascade, Exemplars, Posterior
from surveil.cascade.patches import trace, weak_values
from surveil.training.recipe import Cost
from surveil.training.thresholds import optimal_threshold

EXEMPLARS = 500  # of each class, for each level's k-NN posterior


@dataclass(frozen=True)
class Calibrator:
    """faces: patches that the cascade should accept.

    bootstrap: gives patches of false windows that pass a cascade, in random order; any windows for None.
    goals: each level's d_min and f_max.
    """

    faces: np.ndarray
    bootstrap: Callable[[Cascade | None], np.ndarray]
    goals: Sequence[tuple[float, float]]

    def calibrate(self, naive: Cascade, posterior: Posterior, cost: Cost = "TP_cost", k: int = 3) -> Cascade:
        """The McCascade. A sample would be its own nearest neighbour, so exemplars set no threshold."""
        cascade = replace(naive, posterior=posterior, thresholds=naive.thresholds.copy(), exemplars=None)
        faces, others = self.faces, self.faces[:0]
        count = min(EXEMPLARS, len(faces) // 2) if posterior in ("knn", "comb") else 0
        if count:
            known, faces = faces[:count], faces[count:]
            values = np.zeros((len(cascade.weak), 2 * count), np.float32)
            cascade = replace(cascade, exemplars=Exemplars(values, np.arange(2 * count) < count, min(k, 2 * count)))
        for level, (d_min, f_max) in enumerate(self.goals[: cascade.depth]):
            if count or cost != "TP_cost":
                found = self.bootstrap(cascade.first(level) if level else None)
                others = found if len(found) else others  # when none is left, the last ones are the hardest known
            judged = others
            if count:
                rows, taken = cascade.levels == level, min(count, -(-len(others) // 2))
                exemplars = np.concatenate([known, others[np.arange(count) % taken]])
                values[rows], judged = weak_values(cascade.weak[rows], exemplars), others[taken:]
            true, false = (trace(cascade.first(level + 1), patches)[0][:, -1] for patches in (faces, judged))
            cascade.thresholds[level] = optimal_threshold(true, false, d_min, f_max, cost)
            if (true >= cascade.thresholds[level]).any():
                faces = faces[true >= cascade.thresholds[level]]
        return cascade
