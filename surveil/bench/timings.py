"""Measured times, compared with a reference: as tables, JSON and a plot."""

import os
import platform
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple, Self

from surveil.evaluation.plots import canvas
from surveil.evaluation.tables import Table


class Timing(NamedTuple):
    """Seconds on all processors together, seconds on the clock, and peak memory. Windows tells only the second."""

    processor: float | None
    elapsed: float
    megabytes: float | None = None

    @classmethod
    def typical(cls, timings: Sequence[Self]) -> Self:
        columns: Any = zip(*timings, strict=True)
        medians: Any = (None if None in column else median(column) for column in columns)
        return cls(*medians)

    @property
    def cost(self) -> float:
        return self.processor or self.elapsed


@dataclass(frozen=True)
class Comparison:
    """Timings of one run. The first is the reference. unit: "ms" or "s", for showing them."""

    title: str
    unit: str
    timings: Mapping[str, Timing]

    def ratios(self, name: str) -> tuple[float, float]:
        """Of processor time and of elapsed time, to the reference."""
        own, reference = self.timings[name], next(iter(self.timings.values()))
        return own.cost / reference.cost, own.elapsed / reference.elapsed

    def shown(self, seconds: float | None) -> str:
        return "" if seconds is None else f"{seconds * (1000 if self.unit == 'ms' else 1):.2f}"

    def text(self) -> str:
        header = ["", f"processor, {self.unit}", "ratio", f"elapsed, {self.unit}", "ratio", "peak MB"]
        rows = []
        for name, (processor, elapsed, megabytes) in self.timings.items():
            cost, wait = (f"{ratio:.2f}" for ratio in self.ratios(name))
            peak = "" if megabytes is None else f"{megabytes:.0f}"
            rows.append([name, self.shown(processor), cost, self.shown(elapsed), wait, peak])
        columns = 6 if any(row[-1] for row in rows) else 5
        return Table(self.title, header[:columns], [row[:columns] for row in rows]).text()

    def record(self) -> dict[str, Any]:
        keys = "name", "processor_seconds", "elapsed_seconds", "peak_megabytes", "processor_ratio", "elapsed_ratio"
        rows = ((name, *timing, *self.ratios(name)) for name, timing in self.timings.items())
        return {"title": self.title, "timings": [dict(zip(keys, row, strict=True)) for row in rows]}


def describe_machine() -> dict[str, Any]:
    from llvmlite.binding import get_host_cpu_name

    return {
        "processor": f"{platform.machine()} {get_host_cpu_name()}",
        "cores": os.cpu_count(),
        "system": platform.system(),
        "python": platform.python_version(),
        **{package: version(package) for package in ("surveil", "numba", "av")},
    }


def plot(comparisons: Sequence[Comparison], path: Path) -> None:
    """Processor time as bars, with the reference in another colour."""
    heights = [len(comparison.timings) + 1 for comparison in comparisons]
    with canvas(path, 9, sum(0.24 * height + 0.7 for height in heights)) as figure:
        panels = figure.subplots(len(comparisons), squeeze=False, height_ratios=heights)[:, 0]
        for axes, comparison in zip(panels, comparisons, strict=True):
            names = list(comparison.timings)
            ratios = [comparison.ratios(name)[0] for name in names]
            bars = axes.barh(names, ratios, color=["C1", *["C0"] * (len(names) - 1)], log=max(ratios) > 30)
            labels = [f"{comparison.shown(timing.cost)} {comparison.unit}" for timing in comparison.timings.values()]
            axes.bar_label(bars, labels, padding=3, fontsize=8)
            axes.axvline(1, color="C1", linewidth=0.8)
            axes.set_xlabel(f"processor time, as a multiple of: {names[0]}")
            axes.set_title(comparison.title, loc="left", fontsize=10)
            axes.margins(x=0.15)
            axes.invert_yaxis()
