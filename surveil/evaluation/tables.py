"""Figures as text."""

from collections.abc import Sequence
from dataclasses import dataclass

from rich.cells import cell_len

Cell = str | int | float | None


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]

    def text(self) -> str:
        """Aligned for a terminal, and valid Markdown. Floats get one decimal."""
        rows = [[_cell(value) for value in row] for row in (self.header, *self.rows)]
        widths = [max(3, *map(cell_len, column)) for column in zip(*rows, strict=True)]
        rows.insert(1, ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])])
        lines = []
        for row in rows:
            gaps = [" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)]
            cells = [row[0] + gaps[0], *(gap + cell for gap, cell in zip(gaps[1:], row[1:], strict=True))]
            lines.append(f"| {' | '.join(cells)} |")
        return "\n".join([_cell(self.title), "", *lines, ""])


def _cell(value: Cell) -> str:
    text = "" if value is None else f"{value:.1f}" if isinstance(value, float) else str(value)
    return "".join(letter if letter.isprintable() else " " for letter in text).replace("|", "\\|")
