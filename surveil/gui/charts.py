"""Detections for each person by cascade, as in figure 21 of the McCascade paper; and the counts over time."""

from itertools import chain

import numpy as np
from PyQt6.QtCore import Qt
from PyQt6.QtGui import QBrush
from PyQt6.QtWidgets import QHBoxLayout, QWidget

from surveil.gui.plot import Plot, pg
from surveil.gui.text import position
from surveil.gui.theme import LOOKS, brushes, look_of
from surveil.gui.timeline import tick_step
from surveil.log.report import local
from surveil.viewing.history import Change
from surveil.viewing.running import Feed

BAR_ROOM = 44  # points for each person
MAX_STEPS = 1000


class CountsPanel(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._people = Plot("Detections per person, by cascade")
        self._times = Plot("Visits in all (line) and in view (shaded)")
        self.bars: dict[str, pg.BarGraphItem] = {}
        self._hatches: dict[str, pg.BarGraphItem] = {}
        self.in_view = pg.PlotCurveItem(pen=pg.mkPen("#e69f00", style=Qt.PenStyle.DotLine), brush="#e69f0070")
        self.total = pg.PlotCurveItem(pen=pg.mkPen("#3f87dd", width=2))
        self._times.canvas.addItem(self.in_view)
        self._times.canvas.addItem(self.total)
        row = QHBoxLayout(self)
        row.setContentsMargins(6, 4, 6, 6)
        row.addWidget(self._people, 1)
        row.addWidget(self._times, 1)
        self.refresh(None)

    def refresh(self, feed: Feed | None) -> None:
        room = max(4, (self._people.width() - 50) // BAR_ROOM)
        moment = feed.moment if feed else None
        tracks = [visitor.track for visitor in feed.history.visitors(moment, room)] if feed and moment else []
        tracks.sort(key=lambda track: track.person or 0)
        below = np.zeros(len(tracks))
        for name in dict.fromkeys([*LOOKS, *self.bars, *(name for track in tracks for name in track.cascades)]):
            if name not in self.bars:
                self.bars[name], self._hatches[name] = map(self._add_bars, brushes(look_of(name)))
            heights = np.array([track.cascades.get(name, 0) for track in tracks], float)
            for bars in self.bars[name], self._hatches[name]:
                bars.setOpts(x=np.arange(len(tracks)), y0=below, height=heights)
            below = below + heights
        self._people.ticks("bottom", [(place, f"#{track.person}") for place, track in enumerate(tracks)])
        self._people.canvas.setXRange(-0.6, max(len(tracks), min(room, 6)) - 0.4, padding=0)
        self._people.count_up_to(below.max(initial=0))
        self._show_changes(feed, feed.history.changes(moment.frame.time) if feed and moment and moment.frame else [])

    def _add_bars(self, brush: QBrush) -> pg.BarGraphItem:
        bars = pg.BarGraphItem(x=[], height=[], width=0.7, pen=pg.mkPen(None), brush=brush)
        self._people.canvas.addItem(bars)
        return bars

    def _show_changes(self, feed: Feed | None, changes: list[Change]) -> None:
        rows = np.fromiter(chain.from_iterable(changes or [Change(0, 0, 0)]), float).reshape(-1, 3)
        if len(rows) > MAX_STEPS:  # each step stands for several, at their highest
            starts = np.linspace(0, len(rows) - 1, MAX_STEPS).astype(int)
            rows = np.column_stack([rows[starts, 0], np.maximum.reduceat(rows[:, 1:], starts)])
        times = np.append(np.repeat(rows[:, 0], 2)[1:], rows[-1, 0])
        self.in_view.setData(times, np.repeat(rows[:, 1], 2), fillLevel=0)
        self.total.setData(times, np.repeat(rows[:, 2], 2))
        start = rows[0, 0]
        stop = max(feed.player.length if feed and feed.player else start + 30, rows[-1, 0], 1)
        self._times.canvas.setXRange(start, stop, padding=0.02)
        self._times.count_up_to(rows[:, 1:].max())
        step = tick_step(stop - start, self._times.width() / 90)
        epoch = feed.history.epoch if feed and not feed.player else None
        form = "%d %b" if step >= 86400 else "%H:%M" if step >= 60 else "%H:%M:%S"
        ticks = np.arange(start + -(start + (epoch or 0)) % step, stop, step).tolist()
        self._times.ticks("bottom", [(t, f"{local(epoch + t):{form}}" if epoch else position(t)) for t in ticks])
