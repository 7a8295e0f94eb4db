"""Recall by attribute and by face size."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from surveil.evaluation.outcome import Outcome

SIZE = "width"
WIDTHS = (24, 32, 48, 64, 96, 128)
MOST_VALUES = 24  # an attribute with more is shown only when asked for
UNKNOWN = "(none)"


class Group(NamedTuple):
    faces: int
    recall: float


def by_size(outcome: Outcome, threshold: float) -> dict[str, Group]:
    names = [f"under {WIDTHS[0]}", *(f"{low} to {high}" for low, high in pairwise(WIDTHS)), f"{WIDTHS[-1]} and up"]
    bins = np.digitize(outcome.faces.boxes[:, 2], WIDTHS).tolist()
    return {names[index]: group for index, group in _tally(bins, outcome.found(threshold)).items()}


def by_attribute(outcome: Outcome, name: str, threshold: float) -> dict[str, Group]:
    groups = _tally([_value(known, name) for known in outcome.attributes], outcome.found(threshold))
    return {str(value): group for value, group in groups.items()}


def telling_attributes(outcome: Outcome) -> list[str]:
    """Those that split the faces into a few groups."""
    values = defaultdict(set)
    for known in outcome.attributes:
        for name, value in known.items():
            if isinstance(value, str | int | float):
                values[name].add(value)
    return [name for name, seen in values.items() if 1 < len(seen) <= MOST_VALUES]


def _value(known: dict[str, Any], name: str) -> str | float:
    value = known.get(name)
    return UNKNOWN if value is None else value if type(value) in (int, float) else str(value)


def _tally(keys: Sequence[Any], found: np.ndarray) -> dict[Any, Group]:
    hits = defaultdict(list)
    for key, hit in zip(keys, found.tolist(), strict=True):
        hits[key].append(hit)
    order = sorted(hits, key=lambda key: (isinstance(key, str), key))
    return {key: Group(len(hits[key]), 100 * sum(hits[key]) / len(hits[key])) for key in order}
