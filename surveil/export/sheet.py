"""A contact sheet: the best face of each visit, with its number and time."""

from collections.abc import Callable, Sequence
from contextlib import closing
from datetime import timedelta
from itertools import islice
from math import ceil, sqrt
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from surveil.config import Config
from surveil.errors import InputError, SettingsError
from surveil.export import painting
from surveil.export.encoding import whole_file
from surveil.export.footage import Cut, frames, length
from surveil.images import read_image
from surveil.log.report import Report, local
from surveil.monitor.monitor import Monitor, Scanner
from surveil.monitor.settings import Layout
from surveil.results import Track

SUFFIXES = (".jpg", ".jpeg", ".png")
MAX_VISITS = 5000
SIDE, ROW, GAP = 144, 18, 8  # pixels: a face, a line of text, and between cards


class Card(NamedTuple):
    face: np.ndarray | None
    lines: tuple[str, ...]


def _card(face: np.ndarray | None, person: int, dwell: float, when: str, source: str = "") -> Card:
    if face is not None:
        scale = SIDE / max(face.shape)
        size = max(1, round(face.shape[1] * scale)), max(1, round(face.shape[0] * scale))
        face = cv2.resize(face, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)
    return Card(face, tuple(filter(None, (f"visit {person}, {dwell:.0f} s", when, source))))


def _check_count(count: int) -> None:
    if count > MAX_VISITS:
        raise SettingsError(f"a contact sheet holds up to {MAX_VISITS:,} visits; choose fewer with --from and --to")


def cards_from_log(report: Report) -> list[Card]:
    visits, cards = list(islice(report.visits(), MAX_VISITS + 1)), []
    _check_count(len(visits))
    for visit in visits:
        try:
            face = read_image(Path(visit["picture"]), colour=True) if visit["picture"] else None
        except InputError:  # retention has just deleted it
            face = None
        when, source = f"{local(visit['first_seen']):%Y-%m-%d %H:%M:%S}", visit["source"] * (len(report.sources) > 1)
        cards.append(_card(face, visit["person"], visit["dwell"], when, source))
    return cards


def cards_from_video(
    cut: Cut, config: Config, layout: Layout, detector: Scanner, progress: Callable[[str, float, float], None]
) -> list[Card]:
    """Each visit's time is its position in the video."""
    monitor, total = Monitor("", "", layout, config.tracker, config.detector.min_score), length([cut])
    cards: dict[int, Card] = {}

    def add(tracks: Sequence[Track]) -> None:
        for track in tracks:
            assert track.person and track.portrait
            when = f"at {timedelta(seconds=int(track.first_seen - cut.shift))}"
            cards[track.person] = _card(track.portrait.image(), track.person, track.dwell, when)
        _check_count(len(cards))

    with closing(frames([cut])) as footage:
        for frame in footage:
            add(monitor.process(frame, detector).ended)
            progress("searching", min(frame.time, total), total)
    add(monitor.pause("ended").ended)
    return [cards[person] for person in sorted(cards)]


def write_sheet(cards: Sequence[Card], title: str, out: Path) -> None:
    columns = max(min(len(cards), 8), 3, ceil(sqrt(len(cards))))
    height = SIDE + ROW * max((len(card.lines) for card in cards), default=0) + 2 * GAP
    top = 2 * ROW
    sheet = np.full((top + ceil(len(cards) / columns) * height, columns * (SIDE + GAP) + GAP, 3), 255, np.uint8)
    painting.write(sheet, f"{len(cards)} visit(s): {title}", GAP, top - GAP, painting.PAPER, 1.1)
    for number, (face, lines) in enumerate(cards):
        x, y = GAP + number % columns * (SIDE + GAP), top + number // columns * height
        card = sheet[y : y + height, x : x + SIDE]
        card[:SIDE] = 225
        if face is None:
            painting.write(card, "no picture", SIDE / 4, SIDE / 2 + GAP, (225, 225, 225), 0.8)
        else:
            left, down = (SIDE - face.shape[1]) // 2, (SIDE - face.shape[0]) // 2
            card[down : down + face.shape[0], left : left + face.shape[1]] = face
        for row, text in enumerate(lines, 1):
            short = text if len(text) <= 20 else f"...{text[-17:]}"
            painting.write(card, short, 0, SIDE + 2 + row * ROW, painting.PAPER, 0.72)
    with whole_file(out) as file:
        file.write(cv2.imencode(out.suffix.lower(), sheet)[1].tobytes())
