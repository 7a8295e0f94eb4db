"""A contact sheet of a detector's worst mistakes."""

from collections import Counter
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from surveil.boxes import centres
from surveil.evaluation.matching import NEVER
from surveil.evaluation.outcome import Outcome, Rows
from surveil.evaluation.plots import canvas, printable
from surveil.evaluation.sets import LabelledSet

ACROSS, SIDE = 8, 112
MOST_OF_A_PERSON = 3


class Mistake(NamedTuple):
    picture: int
    box: np.ndarray
    score: float


def worst_misses(outcome: Outcome, threshold: float, count: int) -> list[Mistake]:
    """The lowest scores first, and of those never found the largest. No one person of a sequence fills the sheet."""
    faces, rows, shown = outcome.faces, [], Counter[str]()
    order = np.lexsort((-faces.boxes[:, 2], faces.scores))
    for row in order[~outcome.found(threshold)[order]].tolist():
        who = str(outcome.attributes[row].get("person", f"face {row}"))
        shown[who] += 1
        if shown[who] <= MOST_OF_A_PERSON:
            rows.append(row)
    return _mistakes(faces, rows[:count])


def worst_false_positives(outcome: Outcome, threshold: float, count: int) -> list[Mistake]:
    order = np.argsort(-outcome.false.scores, kind="stable")
    return _mistakes(outcome.false, order[: min(count, outcome.false_positives(threshold))].tolist())


def draw_gallery(labelled: LabelledSet, sections: dict[str, list[Mistake]], path: Path) -> None:
    """The mistake is boxed in red, and the labelled faces around it in green."""
    wanted = sorted({mistake.picture for mistakes in sections.values() for mistake in mistakes})
    crops = {}
    for index, picture in zip(wanted, labelled.read(wanted), strict=True):
        for title, mistakes in sections.items():
            for place, mistake in enumerate(mistakes):
                if mistake.picture == index:
                    crops[title, place] = _crop(picture, mistake.box, labelled.labels[index].boxes)
    heights = [0.35 + 1.55 * -(-len(mistakes) // ACROSS) for mistakes in sections.values()]
    with canvas(path, 1.4 * ACROSS, sum(heights)) as figure:
        figure.set_layout_engine("none")
        top = total = sum(heights)
        for (title, mistakes), height in zip(sections.items(), heights, strict=True):
            figure.text(0.005, (top - 0.25) / total, title if mistakes else f"{title}: none", fontsize=12)
            for place, mistake in enumerate(mistakes):
                row, column = divmod(place, ACROSS)
                axes = figure.add_axes(
                    (column / ACROSS, (top - 0.3 - 1.55 * (row + 1)) / total, 1 / ACROSS, 1.24 / total)
                )
                axes.imshow(crops[title, place])
                score = "never found" if mistake.score == NEVER else f"score {mistake.score:.3f}"
                name = printable(labelled.title(mistake.picture))[-24:]
                axes.set_title(f"{name}\n{mistake.box[2]:.0f} px, {score}", fontsize=6.5, pad=2, y=1)
                axes.set_axis_off()
            top -= height


def _mistakes(rows: Rows, chosen: list[int]) -> list[Mistake]:
    return [Mistake(int(rows.pictures[row]), rows.boxes[row], float(rows.scores[row])) for row in chosen]


def _crop(picture: np.ndarray, box: np.ndarray, others: np.ndarray) -> np.ndarray:
    scale = SIDE / (1.8 * box[2:].max())
    shift = SIDE / 2 - centres(box) * scale
    crop = cv2.cvtColor(
        cv2.warpAffine(picture, np.column_stack([np.eye(2) * scale, shift]), (SIDE, SIDE)), cv2.COLOR_GRAY2RGB
    )
    for boxes, colour in (others, (60, 200, 60)), (box[None], (255, 50, 50)):
        for x, y, width, height in (boxes * scale + (*shift, 0, 0)).clip(-1e6, 1e6).round().astype(int).tolist():
            cv2.rectangle(crop, (x, y), (x + width, y + height), colour)
    return crop
