"""Time by stage for the latest frames."""

from collections import deque
from collections.abc import Mapping, Sequence

import PyQt6  # noqa: F401  (pyqtgraph uses whichever Qt is already imported)
import pyqtgraph as pg

HISTORY = 300


class TimingPlot(pg.PlotWidget):
    def __init__(self) -> None:
        super().__init__(background="#181818")
        self.curves: dict[str, pg.PlotDataItem] = {}
        self._history: deque[Mapping[str, float]] = deque(maxlen=HISTORY)
        self.addLegend(offset=(-6, 2), colCount=8, brush="#181818c0")
        self.setLabel("left", "ms a frame")
        self.setLabel("bottom", "frames ago")
        self.setXRange(HISTORY, 0, padding=0)
        self.invertX(True)
        self.setLimits(yMin=0)
        self.setMouseEnabled(False, False)
        self.setMenuEnabled(False)
        self.hideButtons()

    def extend(self, timings: Sequence[Mapping[str, float]]) -> None:
        self._history.extendleft(timings)
        for stage in timings[-1]:
            if stage not in self.curves:
                self.curves[stage] = self.plot(name=stage, pen=pg.intColor(len(self.curves), 7, sat=150))
        for stage, curve in self.curves.items():
            curve.setData([1000 * seconds.get(stage, 0) for seconds in self._history])
