"""Turned faces (section 6.5). As in the paper all turn one way, so those that turn left are mirrored."""

from dataclasses import replace

import numpy as np

from surveil.cascade.model import Cascade, Model
from surveil.cascade.variants import Variant
from surveil.errors import InputError
from surveil.evaluation.sets import LabelledSet
from surveil.evaluation.tables import Cell, Table
from surveil.experiments.lab import Findings, Lab, missing_share, together
from surveil.training.recipe import Derived

ANGLES = (22.5, 45, 67.5)
REACH = 7.5  # degrees either side of an angle, within which a labelled yaw stands for it
PAPERS_AXES = (1, 1, 0.5)


def turned_set(lab: Lab, angle: float) -> LabelledSet:
    whole = lab.open_set("pose")
    yaws = [image.attributes[0].get("yaw") if len(image.boxes) == 1 else None for image in whole.labels]
    rows = [row for row, yaw in enumerate(yaws) if isinstance(yaw, int | float) and abs(abs(yaw) - angle) <= REACH]
    if not rows:
        raise InputError(f"pose: no picture holds one face whose yaw attribute is within {REACH} degrees of {angle}")
    chosen, labels, pictures = lab.sampled(whole.part(rows)), [], []
    for image, picture in zip(chosen.labels, chosen.pictures(), strict=True):
        if image.attributes[0]["yaw"] < 0:
            x, y, width, height = image.boxes[0]
            image = replace(image, boxes=np.array([[picture.shape[1] - x - width, y, width, height]]))
            picture = np.ascontiguousarray(picture[:, ::-1])
        labels.append(image)
        pictures.append(picture)
    return LabelledSet(f"{angle:g} degrees", labels, lambda indices: (pictures[index] for index in indices))


def turned_cascade(lab: Lab, angle: float) -> Cascade:
    """The ellipsoid is searched for once, at 45 degrees, on training faces."""
    axes = lab.axes if angle == 45 else turned_cascade(lab, 45).rotation.axes
    return lab.mccascade(Derived(yaw=angle, axes=axes))


def multiview(lab: Lab) -> Model:
    return lab.joined(*(turned_cascade(lab, angle) for angle in ANGLES))


def poses(lab: Lab) -> Findings:
    """Figures 23 and 24, and the naive approach on the paper's own ellipsoid beside them."""
    main, parts = lab.model.main, []
    rows: list[list[Cell]] = []
    for angle in ANGLES:
        cascade = turned_cascade(lab, angle)
        naive, papers = (_naive(main, cascade, axes) for axes in (cascade.rotation.axes, PAPERS_AXES))
        models = {
            "cascade": lab.joined(main),
            "MaCascade": lab.joined(naive),
            "MaCascade, paper's axes": lab.joined(papers),
            "MaMcCascade": lab.joined(cascade),
            "multiview": multiview(lab),
        }
        parts.append(lab.compare(turned_set(lab, angle), models))
        axes = ", ".join(f"{axis:g}" for axis in cascade.rotation.axes)
        rows.append([f"{angle:g}", axes, missing_share(cascade), missing_share(papers)])
    header = ["yaw", "a, b, c in window sides", "missing, %", "with the paper's axes"]
    return together([*parts, Findings([Table("The ellipsoid", header, rows)])])


def _naive(main: Cascade, fitted: Cascade, axes: tuple[float, float, float]) -> Cascade:
    """The main cascade moved to the pose of `fitted`. A deeper ellipsoid moves the face further in the window."""
    rotation, middle = replace(fitted.rotation, axes=axes), np.array([0.5, 0.5])
    box = np.add(fitted.box, (*(rotation.move(middle) - fitted.rotation.move(middle)), 0, 0))
    return replace(Variant(rotation=rotation).apply(main), box=tuple(box.tolist()))
