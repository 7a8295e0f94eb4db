"""How right eyes and attributes are, on the boxes that the default detector gives. From the checkout:

python -m benchmarks.face_analysis eyes LABELS [MODEL]      # the faces held out of the first set of the recipe
python -m benchmarks.face_analysis attribute LABELS MODEL   # all the faces
"""

import sys
from collections import defaultdict
from pathlib import Path

import numpy as np

from surveil import AttributeClassifier, Detector, EyeLocator
from surveil.boxes import f_overlap
from surveil.datasets.formats import read_labels
from surveil.images import read_image
from surveil.training.eye_trainer import load_eye_faces
from surveil.training.recipe import FaceSet, Recipe


def found_box(detector: Detector, image: np.ndarray, box: np.ndarray) -> np.ndarray:
    """The best detection that matches a labelled box, as (1, 4); or (0, 4)."""
    boxes = detector.detect(image).boxes
    return boxes[f_overlap(boxes, box[None])[:, 0] > 0.5][:1]


def eyes(labels: str, *model: str) -> None:
    """A face's error is that of its worse eye, over the distance between the labelled ones."""
    detector, locator = Detector(min_face=20, threads=1), EyeLocator(*model)
    faces = load_eye_faces(Recipe(faces=(FaceSet(labels=Path(labels)),)))
    faces = faces[faces.held_out]
    errors = np.full((len(faces), 2), np.inf)
    for row, (tile, box, points) in enumerate(zip(faces.tiles, faces.boxes, faces.points, strict=True)):
        for located in locator.locate(tile, found_box(detector, tile, box)):
            errors[row] = np.hypot(*(located - points[:2]).T) / np.hypot(*(points[0] - points[1]))
    print(f"{len(faces)} faces; {np.isinf(errors[:, 0]).sum()} were not detected, and count as wrong")
    for limit in 0.05, 0.1, 0.25:
        within = errors <= limit
        print(f"within {limit:.0%}: both eyes {within.all(axis=1).mean():.1%}, each {within.mean():.1%}")
    turned, right = np.abs(faces.poses()[0]) > 30, (errors <= 0.1).all(axis=1)
    print(f"both within 10%: {right[turned].mean():.1%} of the {turned.sum()} faces turned by over 30 degrees")


def attribute(labels: str, model: str) -> None:
    detector, classifier = Detector(threads=1), AttributeClassifier(model)
    right, missed = defaultdict(list), 0
    for labelled in read_labels(Path(labels)):
        image = read_image(labelled.path)
        for box, known in zip(labelled.boxes, labelled.attributes, strict=True):
            verdicts = classifier.classify(image, found_box(detector, image, box))
            missed += not verdicts
            for verdict in verdicts:
                for group in "all", *(f"{key} {value}" for key, value in known.items() if isinstance(value, str)):
                    right[group].append(verdict["value"] == known[classifier.name])
    print(f"{missed} faces were not detected, and are left out")
    for group, answers in sorted(right.items()):
        print(f"{group}: {np.mean(answers):.1%} of {len(answers)}")


if __name__ == "__main__":
    (eyes if sys.argv[1] == "eyes" else attribute)(*sys.argv[2:])
