"""ROC and FROC curves (Bouges et al., sections 6 and 6.4.1)."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

import numpy as np

from surveil.evaluation.matching import NEVER
from surveil.evaluation.outcome import Outcome

if TYPE_CHECKING:
    from surveil.cascade.model import Model


@dataclass(frozen=True, eq=False)
class Curve:
    """The number of false positives and the recall in percent, both rising from 0, as the threshold falls.

    Against the number it is a FROC curve; against the number over all the windows, a ROC curve.
    """

    false: np.ndarray
    recall: np.ndarray

    @classmethod
    def sweep(cls, true: np.ndarray, false: np.ndarray) -> Self:
        """From each face's score and each false positive's. NEVER passes no threshold."""
        true, false = np.sort(true), np.sort(false)
        steps = np.unique(np.concatenate([true, false[false > NEVER][:1], [np.inf]]))[::-1]
        found, wrong = (len(side) - np.searchsorted(side, steps[steps > NEVER]) for side in (true, false))
        return cls(wrong, 100 * found / len(true))

    @classmethod
    def of(cls, outcome: Outcome) -> Self:
        return cls.sweep(outcome.faces.scores, outcome.false.scores)

    def recall_at(self, false_positives: float | np.ndarray) -> np.ndarray:
        """The best with at most so many."""
        return self.recall[np.searchsorted(self.false, false_positives, side="right") - 1]

    def average_precision(self, faces: int) -> float:
        """In percent, with precision made to fall as recall rises, as Pascal VOC does."""
        found = self.recall * faces / 100
        precision = found / np.maximum(found + self.false, 1e-9)
        return float(np.diff(self.recall) @ np.maximum.accumulate(precision[::-1])[::-1][1:])

    def up_to(self, false_positives: float) -> Self:
        """Ending at so many, unless it ends sooner."""
        false = np.unique(self.false.clip(max=int(false_positives)))
        return type(self)(false, self.recall_at(false))

    def extended(self, shorter: "Curve") -> Self:
        """With the points of a cascade of fewer levels that lie past this curve's end."""
        past = shorter.false > self.false[-1]
        recall = np.maximum(shorter.recall[past], self.recall[-1])
        return type(self)(np.append(self.false, shorter.false[past]), np.append(self.recall, recall))


def removing_levels(
    curve: Curve, model: "Model", sweep: Callable[["Model"], Curve], removed: Iterable[int], enough: float
) -> Curve:
    """Extend the model's curve without so many last levels, in all cascades at once, to `enough` false positives."""
    for count in removed:
        if count >= model.main.depth or curve.false[-1] >= enough:
            break
        curve = curve.extended(
            sweep(replace(model, cascades=tuple(one.first(one.depth - count) for one in model.cascades)))
        )
    return curve
