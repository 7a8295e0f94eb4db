"""Charts as data, and as PNG files. matplotlib loads only when one is drawn."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

RECALL = "detection rate, %"
_DASHES = ("-", "--", "-.", ":")


@dataclass(frozen=True)
class Series:
    """spread: drawn as a band either side of `y`."""

    name: str
    x: Sequence[float] | Sequence[str]
    y: Sequence[float]
    spread: Sequence[float] = ()


@dataclass(frozen=True)
class Chart:
    """Steps over a logarithmic axis, or bars over names. A map has a series for each row of its cells."""

    title: str
    x_label: str
    series: Sequence[Series]
    kind: Literal["steps", "bars", "map"] = "steps"


@contextmanager
def canvas(path: Path, width: float, height: float) -> Iterator["Figure"]:
    """A figure of so many inches, saved at the end. Names are drawn as they are, never as formulas."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    with rc_context({"text.parse_math": False, "text.usetex": False, "font.size": 9}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|constrained_layout not applied")
        figure = Figure((width, height), dpi=90, layout="constrained")
        yield figure
        figure.savefig(path)


def plot(charts: Sequence[Chart], path: Path) -> None:
    """Side by side, three to a row."""
    across = min(len(charts), 3)
    down = -(-len(charts) // across)
    with canvas(path, 4 * across if across > 1 else 4.4 if charts[0].kind == "map" else 7, 3.6 * down) as figure:
        for index, chart in enumerate(charts):
            axes = figure.add_subplot(down, across, index + 1)
            axes.set(title=printable(chart.title), xlabel=printable(chart.x_label))
            if chart.kind == "map":
                figure.colorbar(axes.imshow([row.y for row in chart.series], cmap="magma", vmin=0, vmax=1))
                continue
            drawn = _bars(axes, chart) if chart.kind == "bars" else _steps(axes, chart)
            axes.set(ylabel=RECALL, ylim=(0, 101), axisbelow=True)
            axes.grid(alpha=0.3)
            names = [printable(series.name) for series in chart.series]
            below: dict[str, Any] = (
                {"loc": "upper center", "bbox_to_anchor": (0.5, -0.16), "ncols": 3} if chart.kind == "bars" else {}
            )
            axes.legend(drawn, names, fontsize=8, **below)


def _steps(axes: "Axes", chart: Chart) -> list:
    from matplotlib.ticker import FuncFormatter, NullFormatter

    lines = []
    for series, dashes in zip(chart.series, cycle(_DASHES)):
        lines += axes.step(series.x, series.y, where="post", linestyle=dashes)
        if len(series.spread):
            low, high = np.subtract(series.y, series.spread), np.add(series.y, series.spread)
            axes.fill_between(series.x, low, high, step="post", color=lines[-1].get_color(), alpha=0.12, linewidth=0)
    axes.set_xscale("log")
    axes.xaxis.set(major_formatter=FuncFormatter(lambda value, _: f"{value:g}"), minor_formatter=NullFormatter())
    return lines


def _bars(axes: "Axes", chart: Chart) -> list:
    names, width = [printable(str(name)) for name in chart.series[0].x], 0.8 / len(chart.series)
    places = np.arange(len(names))
    slanted: dict[str, Any] = {"rotation": 25, "ha": "right"} if sum(map(len, names)) > 70 else {}
    axes.set_xticks(places + 0.4 - width / 2, names, **slanted)
    return [axes.bar(places + index * width, series.y, width) for index, series in enumerate(chart.series)]


def printable(text: str) -> str:
    """A file's name may hold bytes that are not text."""
    return text.encode(errors="replace").decode()
