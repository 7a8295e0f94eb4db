import numpy as np
import pytest

from surveil.cascade.gradients import GEOMETRY
from surveil.training.faces import Faces
from surveil.training.positives import Renderer
from surveil.training.recipe import Augmentation, Derived, Recipe

POINTS = [[25, 27], [39, 27], [32, 35], [26, 41], [38, 41.0]]
GREYS = {"none": 100, "upper": 160, "lower": 220}


@pytest.mark.parametrize(
    ("derived", "shares"),
    [
        ({}, (1, 0, 0)),
        ({"occlusion": "upper"}, (0.6, 0.4, 0)),
        ({"sunglasses": 0.25}, (0.9, 0.1, 0)),
        ({"occlusion": "lower", "sunglasses": 0.25}, (0.6, 0, 0.4)),
    ],
)
def test_a_cascade_gets_its_share_of_the_really_covered_faces(derived, shares):
    kinds, no = np.repeat(list(GREYS), 10), np.zeros(30, bool)
    tiles = np.array([np.full((64, 64), GREYS[kind], np.uint8) for kind in kinds])
    faces = Faces(tiles, np.tile([18.0, 14, 28, 36], (30, 1)), np.tile(POINTS, (30, 1, 1)), kinds, no, no)
    renderer = Renderer(faces, Recipe(augmentation=Augmentation(degraded=0)), GEOMETRY)
    patches, _ = renderer.render(Derived(**derived), 200, False, np.random.default_rng(0))
    assert [np.mean(patches[:, 0, 24] == grey) for grey in GREYS.values()] == pytest.approx(shares, abs=0.01)
