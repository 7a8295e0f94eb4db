"""Choosing the ellipsoid's a, b and c on held-out turned faces (Bouges et al., section 6.5.1)."""

import logging
from dataclasses import replace
from itertools import product

import numpy as np

from surveil.cascade.model import UNCOVERED, Cascade
from surveil.cascade.patches import trace
from surveil.training.data import TrainingData
from surveil.training.mining import draw
from surveil.training.progress import progress
from surveil.training.recipe import Derived

log = logging.getLogger(__name__)

AXES = tuple(product((0.35, 0.45, 0.6, 1.0), (0.5, 0.7, 1.0), (0.15, 0.25, 0.35, 0.45)))
FACES, OTHERS = 1000, 20_000


def search_axes(main: Cascade, derived: Derived, data: TrainingData) -> tuple[float, float, float]:
    """The axes with the largest area under the naive cascade's ROC curve, false positives on a logarithmic axis."""
    geometry, rng = main.weak.geometry, data.random(3)
    others = draw(geometry, data.pictures(rng, held_out=True), OTHERS, rng).patches
    areas = {}
    for axes in progress(AXES, "Fitting the ellipsoid"):
        trial = derived.model_copy(update={"axes": axes, "occlusion": UNCOVERED, "mask": None})
        faces = data.renderer(geometry).render(trial, FACES, True, data.random(4)).patches
        cascade = replace(trial.variant.apply(main), nested=True, posterior="sum")
        true, false = (trace(cascade, patches)[1][:, -1] for patches in (faces, others))
        above = len(false) - np.searchsorted(np.sort(false), true)
        areas[axes] = 1 - np.log(above + 1).mean() / np.log(len(false) + 1)
    best = max(areas, key=areas.__getitem__)
    log.info("Ellipsoid for yaw %g, pitch %g: a, b, c = %s, area %.3f", derived.yaw, derived.pitch, best, areas[best])
    log.debug("%s", sorted(areas.items(), key=lambda item: -item[1]))
    return best
