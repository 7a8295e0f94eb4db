"""The controls that narrow a log's visits."""

from collections.abc import Sequence
from datetime import date, datetime, time, timedelta

from PyQt6.QtCore import QDateTime, QSignalBlocker, pyqtSignal
from PyQt6.QtWidgets import QComboBox, QDateTimeEdit, QHBoxLayout, QWidget

from surveil.gui.text import label
from surveil.log.review import Filter

ANY, BETWEEN = "Any time", "Between"
KINDS = {"counted": "Counted visits", "dismissed": "Dismissed visits", "motion": "Motion with no face"}
DAYS = {"Today": (0, 1), "Yesterday": (-1, 0), "Last 7 days": (-6, 1)}  # from and to, in midnights from today's


def _midnight(days: int) -> datetime:
    return datetime.combine(date.today() + timedelta(days=days), time())


class FilterBar(QWidget):
    changed = pyqtSignal()

    def __init__(self) -> None:
        super().__init__()
        self.period, self.source, self.zone, self.kind = QComboBox(), QComboBox(), QComboBox(), QComboBox()
        self.start, self.stop = (QDateTimeEdit(QDateTime(_midnight(days))) for days in (0, 1))
        self._and = label("and")
        self.period.addItems([ANY, *DAYS, BETWEEN])
        self.source.addItem("All sources")
        self.zone.addItem("Anywhere")
        for kind, text in KINDS.items():
            self.kind.addItem(text, kind)
        for name, box in ("Time", self.period), ("Source", self.source), ("Zone", self.zone), ("Kind", self.kind):
            box.setAccessibleName(name)
            box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
            box.setMaximumWidth(200)
            box.setMinimumWidth(90)
            box.currentIndexChanged.connect(self._change)
        for name, edit in ("From", self.start), ("To", self.stop):
            edit.setAccessibleName(name)
            edit.setDisplayFormat("yyyy-MM-dd HH:mm")
            edit.setCalendarPopup(True)
            edit.setKeyboardTracking(False)
            edit.dateTimeChanged.connect(self._change)
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        for widget in self.period, self.start, self._and, self.stop, self.source, self.zone, self.kind:
            row.addWidget(widget)
        self._change()

    @property
    def chosen(self) -> Filter:
        start = stop = None
        if (period := self.period.currentText()) in DAYS:
            start, stop = (_midnight(days).timestamp() for days in DAYS[period])
        elif period == BETWEEN:
            start, stop = (float(edit.dateTime().toSecsSinceEpoch()) for edit in (self.start, self.stop))
        return Filter(start, stop, self.source.currentData(), self.zone.currentData(), self.kind.currentData())

    def offer(self, sources: Sequence[str], zones: Sequence[str]) -> None:
        """A choice that is no longer offered falls back to all."""
        for box, names, form in (self.source, sources, "{}"), (self.zone, zones, "In {}"):
            if [box.itemData(place) for place in range(1, box.count())] == list(names):
                continue
            with QSignalBlocker(box):
                chosen = box.currentData()
                while box.count() > 1:
                    box.removeItem(1)
                for name in names:
                    box.addItem(form.format(name), name)
                box.setCurrentIndex(max(0, box.findData(chosen)))

    def _change(self) -> None:
        for widget in self.start, self._and, self.stop:
            widget.setVisible(self.period.currentText() == BETWEEN)
        self.zone.setEnabled(self.kind.currentData() != "motion")
        self.changed.emit()
