"""Where the time goes: frame rate, lag, each stage, and the windows that survive each level."""

import numpy as np
from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QGridLayout, QHBoxLayout, QLabel, QWidget

from surveil.gui.figures import Figures
from surveil.gui.plot import Plot, pg
from surveil.gui.text import label
from surveil.viewing.history import TIMINGS
from surveil.viewing.running import Feed


class TimingPanel(QWidget):
    """`cells` has each stage's labels: its median and its 95th percentile."""

    def __init__(self) -> None:
        super().__init__()
        self.figures = Figures(["frames a second", "lag", "frames dropped"], 1.3, across=False)
        self.figures.setToolTip("Of the analysis, which runs ahead of a recording's picture and drops nothing there.")
        self.cells: dict[str, tuple[QLabel, QLabel]] = {}
        self._table = QGridLayout()
        self._table.setHorizontalSpacing(14)
        self._table.setVerticalSpacing(2)
        self._table.setAlignment(Qt.AlignmentFlag.AlignTop)
        self._add_row(*(label(text, quiet=True) for text in ("ms", "median", "95%")))
        self._frames, self._levels = Plot("ms a frame, all stages"), Plot("Windows entering each level")
        self.curve = pg.PlotCurveItem(pen=pg.mkPen("#3f87dd"))
        self.levels = pg.BarGraphItem(x=[], height=[], width=0.75, brush="#3f87dd", pen=pg.mkPen(None))
        self._frames.canvas.addItem(self.curve)
        self._frames.canvas.setXRange(-TIMINGS, 0, padding=0)
        self._frames.ticks("bottom", [(-200, "200"), (-100, "100 frames ago")])
        self._levels.canvas.addItem(self.levels)
        row = QHBoxLayout(self)
        row.setContentsMargins(2, 4, 6, 6)
        row.setSpacing(14)
        row.addWidget(self.figures)
        row.addLayout(self._table)
        row.addWidget(self._frames, 1)
        row.addWidget(self._levels, 1)
        self.refresh(None)

    def refresh(self, feed: Feed | None) -> None:
        timing = feed.history.timing() if feed else None
        stages = {name: 1000 * seconds for name, seconds in timing.stages.items()} if timing else {}
        texts = (f"{timing.rate:.1f}", f"{1000 * timing.lag:.0f} ms", f"{timing.dropped:,}") if timing else ()
        self.figures.show_values(*texts)
        for name in stages:
            if name not in self.cells:
                self.cells[name] = label(), label()
                self._add_row(label(name), *self.cells[name])
        for name, cells in self.cells.items():
            for cell, share in zip(cells, (50, 95), strict=True):
                cell.setText(f"{np.percentile(stages[name], share):.1f}" if name in stages else "–")
        total = np.sum(list(stages.values()) or [[0.0]], axis=0)
        self.curve.setData(np.arange(1 - len(total), 1), total)
        self._frames.count_up_to(total.max())

        heights = np.log10(1 + (timing.survivors if timing else np.zeros(0)))
        self.levels.setOpts(x=np.arange(1, len(heights) + 1), height=heights)
        top = max(heights.max(initial=0), 2)
        powers = range(0, int(top) + 1, 1 + (top > 4))
        self._levels.ticks("left", [(np.log10(1 + 10**power), f"{10**power:,}") for power in powers])
        self._levels.ticks("bottom", [(n, str(n)) for n in range(1, len(heights) + 1, 1 + len(heights) // 12)])
        self._levels.canvas.setRange(xRange=(0.4, len(heights) + 0.6), yRange=(0, 1.08 * top), padding=0)

    def _add_row(self, name: QLabel, *numbers: QLabel) -> None:
        row = self._table.rowCount()
        self._table.addWidget(name, row, 0)
        for column, number in enumerate(numbers, 1):
            self._table.addWidget(number, row, column, Qt.AlignmentFlag.AlignRight)
