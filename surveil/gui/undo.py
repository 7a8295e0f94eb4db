"""A change that can be taken back."""

from collections.abc import Callable

from PyQt6.QtGui import QUndoCommand


class Undoable(QUndoCommand):
    def __init__(self, deed: str, do: Callable[[], object], undo: Callable[[], object]) -> None:
        super().__init__(deed)
        self._do, self._undo = do, undo

    def redo(self) -> None:
        self._do()

    def undo(self) -> None:
        self._undo()
