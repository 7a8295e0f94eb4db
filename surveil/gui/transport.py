"""The controls of a player."""

from math import inf

from PyQt6.QtCore import QEvent, Qt
from PyQt6.QtWidgets import QComboBox, QHBoxLayout, QToolButton, QVBoxLayout, QWidget

from surveil.gui.text import label, position
from surveil.gui.theme import icon
from surveil.gui.timeline import Timeline
from surveil.viewing.player import SPEEDS, Player

_BUTTONS = {  # the icon, whether it is mirrored, and the tooltip
    "previous": ("skip", True, "Previous visit (P)"),
    "back": ("step", True, "Back one frame (Left)"),
    "play": ("play", False, "Play or pause (Space)"),
    "forward": ("step", False, "Forward one frame (Right)"),
    "next": ("skip", False, "Next visit (N)"),
}


class Transport(QWidget):
    """With no `player` its commands do nothing. `stacked` puts the timeline above the buttons."""

    def __init__(self, stacked: bool = False) -> None:
        super().__init__()
        self.player: Player | None = None
        self.timeline, self.speed, self.clock = Timeline(), QComboBox(), label()
        self.buttons = {name: QToolButton() for name in _BUTTONS}
        self._playing = False
        self.speed.addItems([f"{speed:g}×" if speed < inf else "Fastest" for speed in SPEEDS])
        self.speed.setToolTip("Speed ([ and ])")
        self.speed.setAccessibleName("Speed")
        self.speed.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.speed.activated.connect(self._choose_speed)
        self.timeline.sought.connect(self._seek)
        commands = (
            lambda: self.skip(False), lambda: self.step(-1), self.toggle, lambda: self.step(1), lambda: self.skip(True)
        )  # fmt: skip
        column, row = QVBoxLayout(self), QHBoxLayout()
        column.setContentsMargins(4, 3, 6, 1)
        row.setSpacing(4)
        for (name, button), command in zip(self.buttons.items(), commands, strict=True):
            button.setToolTip(_BUTTONS[name][2])
            button.setAccessibleName(_BUTTONS[name][2])
            button.setAutoRaise(True)
            button.setAutoRepeat(name in ("back", "forward"))
            button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            button.setMinimumSize(30, 30)
            button.clicked.connect(command)
            row.addWidget(button)
        row.addWidget(self.speed)
        (column if stacked else row).addWidget(self.timeline, 1)
        row.addWidget(self.clock, stacked)
        column.addLayout(row)
        self.clock.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self._draw_icons()

    def toggle(self) -> None:
        if self.player:
            (self.player.pause if self.player.playing else self.player.play)()

    def step(self, frames: int) -> None:
        if self.player:
            self.player.step(frames)

    def jump(self, seconds: float) -> None:
        if self.player:
            self.player.seek(min(self.player.position + seconds, self.player.length))

    def skip(self, forwards: bool) -> None:
        if self.player:
            self.player.skip_to_visit(forwards)

    def change_speed(self, notches: int) -> None:
        if self.player:
            self._choose_speed(min(max(SPEEDS.index(self.player.speed) + notches, 0), len(SPEEDS) - 1))

    def refresh(self, marks: bool) -> None:
        """The `marks` cost more than the rest, and change less often."""
        self.setEnabled(self.player is not None)
        player = self.player
        if marks:
            shown = (player.length, player.notes.reach, player.notes.marks()) if player else (0.0, inf, ())
            self.timeline.show_recording(*shown)
        length = position(player.length if player else 0, 2)
        self.clock.setMinimumWidth(self.fontMetrics().horizontalAdvance(f" {length} / {length}"))
        self.clock.setText(f"{position(player.position, 2)} / {length}" if player else "")
        self.timeline.show_position(player.position if player else 0.0)
        self.speed.setCurrentIndex(SPEEDS.index(player.speed if player else 1.0))
        if self._playing != bool(player and player.playing):
            self._playing = not self._playing
            self._draw_icons()

    def changeEvent(self, event: QEvent | None) -> None:
        if event and event.type() == QEvent.Type.PaletteChange:
            self._draw_icons()

    def _choose_speed(self, place: int) -> None:
        if self.player:
            self.player.set_speed(SPEEDS[place])

    def _seek(self, time: float) -> None:
        if self.player:
            self.player.seek(time)

    def _draw_icons(self) -> None:
        for name, (shape, mirrored, _) in _BUTTONS.items():
            self.buttons[name].setIcon(icon("pause" if name == "play" and self._playing else shape, mirrored))
