"""The detector's settings that can be changed while it runs."""

from PyQt6.QtCore import QSignalBlocker, Qt, QTimer, pyqtSignal
from PyQt6.QtWidgets import QComboBox, QDoubleSpinBox, QPushButton, QScrollArea, QSlider, QVBoxLayout, QWidget

from surveil.detection.settings import DetectorSettings
from surveil.gui.text import label

MODES = {
    "full": "Full: covered and turned faces too",
    "occlusion": "Occlusion: covered faces too",
    "multiview": "Multiview: turned faces too",
    "upright": "Upright: frontal faces only",
}
SETTLE = 400  # milliseconds without a further change, after which the changes are made


class TuningPanel(QScrollArea):
    """`changed` carries only the settings that the user has touched."""

    changed = pyqtSignal(dict)

    def __init__(self) -> None:
        super().__init__()
        self.mode = QComboBox()
        for mode, text in MODES.items():
            self.mode.addItem(text, mode)
        self.sensitivity = QSlider(Qt.Orientation.Horizontal)
        self.sensitivity.setRange(1, 99)
        self.min_face = QDoubleSpinBox()
        self.min_face.setRange(8, 4096)
        self.min_face.setDecimals(0)
        self.min_face.setSingleStep(4)
        self.min_face.setSuffix(" px wide")
        self.min_face.setKeyboardTracking(False)
        self.save = QPushButton("Save settings")
        self.effect = label(quiet=True, wrap=True)
        self._score = label(quiet=True, wrap=True)
        self._changes: dict[str, object] = {}
        self._timer = QTimer(self)
        self._timer.setSingleShot(True)
        self._timer.timeout.connect(self.flush)
        self.mode.currentIndexChanged.connect(lambda: self._touch("mode", self.mode.currentData()))
        self.sensitivity.valueChanged.connect(lambda value: self._touch("min_score", (100 - value) / 100))
        self.min_face.valueChanged.connect(lambda value: self._touch("min_face", value))
        self._arrange()

    def load(self, settings: DetectorSettings) -> None:
        with QSignalBlocker(self.mode), QSignalBlocker(self.sensitivity), QSignalBlocker(self.min_face):
            self.mode.setCurrentIndex(self.mode.findData(settings.mode))
            self.sensitivity.setValue(round(100 * (1 - settings.min_score)))
            self.min_face.setValue(settings.min_face)
        self._explain(settings.min_score)

    def flush(self) -> None:
        """Make the changes that are waiting."""
        if self.sensitivity.isSliderDown():
            self._timer.start(SETTLE)
        elif self._changes:
            changes, self._changes = self._changes, {}
            self.changed.emit(changes)

    def _touch(self, name: str, value: object) -> None:
        self._changes[name] = value
        self._explain(1 - self.sensitivity.value() / 100)
        self._timer.start(SETTLE)

    def _explain(self, min_score: float) -> None:
        self._score.setText(f"A score of {min_score:.2f} starts a visit. Further right finds more, and more falsely.")

    def _arrange(self) -> None:
        column = QVBoxLayout(content := QWidget())
        for name, control, note in (
            ("Mode", self.mode, None),
            ("Sensitivity", self.sensitivity, self._score),
            ("Smallest face", self.min_face, label("Drawn to scale on the picture. Larger is faster.", quiet=True)),
        ):
            control.setAccessibleName(name)
            column.addWidget(label(name, bold=True))
            column.addWidget(control)
            if note:
                note.setWordWrap(True)
                column.addWidget(note)
            column.addSpacing(10)
        column.addWidget(self.effect)
        column.addWidget(self.save)
        column.addStretch()
        self.mode.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setWidget(content)
        self.setWidgetResizable(True)
        self.setFrameShape(QScrollArea.Shape.NoFrame)
