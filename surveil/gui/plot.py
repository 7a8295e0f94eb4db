"""A pyqtgraph plot that follows the palette, and that the mouse leaves alone."""

import PyQt6  # noqa: F401  (pyqtgraph uses whichever Qt is already imported)
import pyqtgraph as pg
from PyQt6.QtCore import QEvent
from PyQt6.QtWidgets import QVBoxLayout, QWidget

from surveil.gui.text import label

__all__ = ["Plot", "pg"]


class Plot(QWidget):
    """`canvas` is the plot itself, under a title."""

    def __init__(self, title: str, **axes: pg.AxisItem) -> None:
        super().__init__()
        self.canvas = pg.PlotWidget(axisItems=axes, enableMenu=False)
        self.canvas.setMouseEnabled(False, False)
        self.canvas.hideButtons()
        self.canvas.disableAutoRange()
        self.canvas.setAccessibleName(title)
        self.canvas.getPlotItem().setContentsMargins(0, 8, 12, 0)
        self.canvas.getAxis("bottom").setHeight(self.fontMetrics().height() + 6)
        self.canvas.setMinimumSize(120, 70)
        self.title = label(title, quiet=True)
        self.title.setMinimumWidth(60)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(2)
        column.addWidget(self.title)
        column.addWidget(self.canvas, 1)
        self._colour()

    def ticks(self, side: str, ticks: list[tuple[float, str]]) -> None:
        self.canvas.getAxis(side).setTicks([ticks, []])

    def count_up_to(self, most: float) -> None:
        """An axis of a few round numbers, from 0."""
        step = next(m * 10**e for e in range(20) for m in (1, 2, 5) if m * 10**e * 4 >= most)
        self.ticks("left", [(step * n, f"{step * n:,}") for n in range(5)])
        self.canvas.setYRange(0, max(most, 1) * 1.08, padding=0)

    def changeEvent(self, event: QEvent | None) -> None:
        if event and event.type() == QEvent.Type.PaletteChange:
            self._colour()

    def _colour(self) -> None:
        self.canvas.setBackground(self.palette().base().color())
        for side in "left", "bottom":
            axis = self.canvas.getAxis(side)
            axis.setPen(self.palette().mid().color())
            axis.setTextPen(self.palette().placeholderText().color())
            axis.setStyle(hideOverlappingLabels=side == "bottom")
