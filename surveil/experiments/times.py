"""What the McCascades cost (section 6.6)."""

import logging
from functools import partial
from time import thread_time

import numpy as np

from surveil.cascade.model import Model
from surveil.detection.detector import Detector
from surveil.evaluation.sets import LabelledSet
from surveil.evaluation.tables import Table
from surveil.experiments.lab import Findings, Lab
from surveil.experiments.occlusions import with_evidence
from surveil.experiments.poses import multiview, turned_cascade, turned_set

log = logging.getLogger(__name__)

RUNS, PICTURES = 5, 50


def times(lab: Lab) -> Findings:
    """Tables 3 and 4, in processor time on one thread."""
    upright = {"cascade": lab.joined(lab.model.main)}
    turned = {"MaMcCascade": lab.joined(turned_cascade(lab, 45)), "multiview": multiview(lab)}
    covered = {"McCascade + evidence": with_evidence(lab, "lower"), "both McCascades + evidence": with_evidence(lab)}
    tables = []
    for labelled, others in (turned_set(lab, 45), turned), (lab.open_set("masks"), covered):
        models, few = upright | others, labelled.part(range(min(lab.count(PICTURES, 4), len(labelled))))
        spent = np.array(lab.notebook.figures(f"times {few.name}", partial(_milliseconds, models, few)))
        rows = [
            [name, *(f"{value:.2f}" for value in (row.mean(), row.min(), row.max(), row.mean() / spent[0].mean()))]
            for name, row in zip(models, spent, strict=True)
        ]
        header = ["detector", "mean", "least", "most", "mean over the cascade's"]
        tables.append(Table(f"{few.name} ({len(few)} images): milliseconds an image", header, rows))
    return Findings(tables)


def _milliseconds(models: dict[str, Model], labelled: LabelledSet) -> list[list[float]]:
    """By model and picture. The models take turns, so that a change in the machine's load meets them all."""
    log.info("Timing on %s", labelled.name)
    detectors = [Detector(model, threads=1) for model in models.values()]
    spent = np.zeros((len(detectors), len(labelled)))
    for detector in detectors:
        detector.warm_up()
    for column, picture in enumerate(labelled.pictures()):
        for row in list(range(len(detectors))) * RUNS:
            began = thread_time()
            detectors[row].detect(picture)
            spent[row, column] += thread_time() - began
    return (1000 * spent / RUNS).tolist()
