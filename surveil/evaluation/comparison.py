"""Several detectors on one set: their figures as JSON, tables, plots and galleries."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from surveil.datasets.mot import PERSON
from surveil.evaluation.curves import Curve
from surveil.evaluation.gallery import draw_gallery, worst_false_positives, worst_misses
from surveil.evaluation.groups import SIZE, Group, by_attribute, by_size, telling_attributes
from surveil.evaluation.matching import NEVER
from surveil.evaluation.outcome import Outcome
from surveil.evaluation.plots import Chart, Series, plot
from surveil.evaluation.sets import LabelledSet
from surveil.evaluation.tables import Table
from surveil.evaluation.tracks import Tracking

RATES = (0.01, 0.1, 0.2, 1)  # false positives per picture


@dataclass(frozen=True, eq=False)
class Entry:
    """One detector's results. `curve` may reach further than `outcome`, by the removal of levels."""

    name: str
    outcome: Outcome
    curve: Curve
    threshold: float
    tracking: Tracking | None = None

    def figures(self) -> dict[str, Any]:
        outcome, false = self.outcome, self.outcome.false_positives(self.threshold)
        return {
            "threshold": None if self.threshold == NEVER else self.threshold,
            "recall": outcome.recall(self.threshold),
            "false_positives": false,
            "false_per_image": false / outcome.pictures,
            "average_precision": Curve.of(outcome).average_precision(len(outcome.attributes)),
            "recall_at": {str(rate): float(self.curve.recall_at(outcome.allowance(rate))) for rate in RATES},
        }


@dataclass(frozen=True, eq=False)
class Comparison:
    """attributes: to break recall down by; none for all that are telling."""

    labelled: LabelledSet
    entries: Sequence[Entry]
    attributes: Sequence[str] = ()

    def groups(self, entry: Entry) -> dict[str, dict[str, Group]]:
        names = self.attributes or ([PERSON] if self.labelled.video else telling_attributes(entry.outcome))
        known = {name for attributes in entry.outcome.attributes for name in attributes}
        return {SIZE: by_size(entry.outcome, entry.threshold)} | {
            name: by_attribute(entry.outcome, name, entry.threshold) for name in names if name in known
        }

    def record(self) -> dict[str, Any]:
        detectors = {
            entry.name: entry.figures()
            | {
                "by": {
                    name: {value: group._asdict() for value, group in groups.items()}
                    for name, groups in self.groups(entry).items()
                },
                "tracking": entry.tracking and entry.tracking._asdict(),
                "windows": entry.outcome.windows or None,
                "curve": {
                    "false_positives": entry.curve.false.tolist(),
                    "recall": entry.curve.recall.round(3).tolist(),
                },
            }
            for entry in self.entries
        }
        return {"images": len(self.labelled), "faces": len(self.entries[0].outcome.attributes), "detectors": detectors}

    def tables(self) -> Iterator[Table]:
        name, faces = self.labelled.name, len(self.entries[0].outcome.attributes)
        rows: list[list[Any]] = []
        for entry in self.entries:
            figures = entry.figures()
            score = "any" if figures["threshold"] is None else f"{entry.threshold:.4f}"
            operating = score, figures["recall"], figures["false_positives"], f"{figures['false_per_image']:.3f}"
            rows.append([entry.name, *operating, figures["average_precision"], *figures["recall_at"].values()])
        header = ["detector", "score", "recall", "false", "per image", "AP", *(f"at {rate:g}" for rate in RATES)]
        yield Table(f"{name}: {len(self.labelled)} images, {faces} faces", header, rows)
        for attribute, columns in self._breakdowns().items():
            rows = [
                [value, group.faces, *(one[value].recall for one in columns)] for value, group in columns[0].items()
            ]
            yield Table(
                f"{name}: recall by {attribute}", [attribute, "faces", *(one.name for one in self.entries)], rows
            )
        rows = [[entry.name, *entry.tracking] for entry in self.entries if entry.tracking]
        if rows:
            yield Table(f"{name}: tracking", ["detector", "IDF1", "recall", "people", "counted"], rows)

    def draw(self, folder: Path, mistakes: int) -> None:
        """The plots, and for each detector a gallery of up to so many misses and as many false positives."""
        folder.mkdir(exist_ok=True)
        name = self.labelled.name
        froc = [curve_series(entry.name, entry.curve, 1) for entry in self.entries]
        plot([Chart(f"{name}: FROC", f"false positives in {len(self.labelled)} images", froc)], folder / "froc.png")
        if roc := [
            curve_series(one.name, one.curve, one.outcome.windows) for one in self.entries if one.outcome.windows
        ]:
            plot([Chart(f"{name}: ROC", "false positives per window", roc)], folder / "roc.png")
        breakdowns = self._breakdowns()
        for (attribute, columns), stem in zip(breakdowns.items(), file_names(list(breakdowns)), strict=True):
            series = [
                Series(entry.name, list(groups), [group.recall for group in groups.values()])
                for entry, groups in zip(self.entries, columns, strict=True)
            ]
            plot([Chart(f"{name}: by {attribute}", "", series, "bars")], folder / f"by-{stem}.png")
        for entry, stem in zip(self.entries, file_names([entry.name for entry in self.entries]), strict=True):
            if mistakes:
                sections = {
                    "Missed faces": worst_misses(entry.outcome, entry.threshold, mistakes),
                    "False positives": worst_false_positives(entry.outcome, entry.threshold, mistakes),
                }
                draw_gallery(self.labelled, sections, folder / f"mistakes-{stem}.png")

    def _breakdowns(self) -> dict[str, list[dict[str, Group]]]:
        groups = [self.groups(entry) for entry in self.entries]
        return {attribute: [one[attribute] for one in groups] for attribute in groups[0]}


def curve_series(name: str, curve: Curve, per: float) -> Series:
    """From one false positive on, since the axis is logarithmic; `per` divides their number."""
    false = np.unique(np.append(curve.false, (1, 2)).clip(min=1))
    return Series(name, (false / per).tolist(), curve.recall_at(false).tolist())


def file_names(names: Sequence[str]) -> list[str]:
    """Safe on any system, and all different."""
    stems: list[str] = []
    for name in names:
        stem = re.sub(r"\W+", "-", name).strip("-")[-48:] or "unnamed"
        while stem.casefold() in map(str.casefold, stems):
            stem += f"-{len(stems) + 1}"
        stems.append(stem)
    return stems
