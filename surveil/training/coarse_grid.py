"""How far the coarse-to-fine search must lower its thresholds to notice faces that lie between its probes."""

import numpy as np

from surveil.cascade.model import Cascade, Search
from surveil.cascade.patches import trace
from surveil.training.data import TrainingData
from surveil.training.recipe import SearchRecipe

FACES = 3000


def calibrate_search(main: Cascade, settings: SearchRecipe, data: TrainingData) -> Search:
    """From held-out faces anywhere in a cell of the grid."""
    geometry, first = main.weak.geometry, main.first(settings.levels)
    renderer = data.renderer(geometry._replace(step=geometry.step * settings.spacing))
    judged, _ = trace(first, renderer.render(data.recipe.main, FACES, True, data.random(10)).patches)
    slack = np.quantile((first.thresholds - judged).max(axis=1), settings.detection)
    return Search(settings.spacing, settings.levels, max(float(slack), 0))
