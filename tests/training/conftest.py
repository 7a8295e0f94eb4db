"""Drawn faces and cluttered backgrounds: enough to train on in seconds."""

import json

import cv2
import numpy as np
import pytest
import yaml

from surveil.training.build import build
from surveil.training.recipe import Recipe
from tests.training.drawn import RECIPE, clutter, draw_face


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    root, rng = tmp_path_factory.mktemp("drawn"), np.random.default_rng(0)
    (root / "backgrounds").mkdir()
    for number in range(30):
        cv2.imwrite(str(root / "backgrounds" / f"{number}.png"), clutter((120, 160), rng))
    sheet, annotations = clutter((1280, 1280), rng), []
    for row, column in np.ndindex(20, 20):
        box, points = draw_face(sheet, (64 * column + 32, 64 * row + 32), 32, rng.uniform(-60, 60), rng)
        annotations.append({"image_id": 1, "bbox": box, "keypoints": np.c_[points, np.full(5, 2)].ravel().tolist()})
    cv2.imwrite(str(root / "sheet.png"), sheet)
    (root / "faces.json").write_text(
        json.dumps({"images": [{"id": 1, "file_name": "sheet.png"}], "annotations": annotations})
    )
    (root / "recipe.yaml").write_text(yaml.safe_dump(RECIPE))
    return root


@pytest.fixture(scope="session")
def recipe(folder):
    return Recipe.parse(RECIPE).located(folder)


@pytest.fixture(scope="session")
def trained(recipe, folder):
    build(recipe, folder / "model.npz")
    return folder / "model.npz"
