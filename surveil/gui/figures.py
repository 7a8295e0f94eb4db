"""A few large numbers, each over its name."""

from PyQt6.QtWidgets import QGridLayout, QWidget

from surveil.gui.text import label


class Figures(QWidget):
    def __init__(self, names: list[str], scale: float, across: bool = True) -> None:
        super().__init__()
        self.values = {name: label("–", scale, bold=True) for name in names}
        grid = QGridLayout(self)
        grid.setContentsMargins(8, 4, 8, 4)
        grid.setVerticalSpacing(0)
        grid.setRowStretch(2 * len(names), 1)
        for place, (name, value) in enumerate(self.values.items()):
            value.setAccessibleName(name)
            grid.addWidget(value, *((0, place) if across else (2 * place, 0)))
            grid.addWidget(label(name, quiet=True), *((1, place) if across else (2 * place + 1, 0)))

    def show_values(self, *texts: str) -> None:
        """With none, each is shown as unknown."""
        for value, text in zip(self.values.values(), texts or "–" * len(self.values), strict=True):
            value.setText(text)
