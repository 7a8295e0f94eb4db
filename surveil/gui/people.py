"""The panel of people: how many, and a card for each."""

from PyQt6.QtWidgets import QVBoxLayout, QWidget

from surveil.gui.cards import Card, CardList
from surveil.gui.figures import Figures
from surveil.gui.overlays import Overlays
from surveil.gui.text import position
from surveil.log.report import local
from surveil.viewing.running import Feed

CARDS = 200


class PeoplePanel(QWidget):
    def __init__(self, overlays: Overlays) -> None:
        super().__init__()
        self.figures = Figures(["in view", "visits in all"], 2.2)
        self.list = CardList(overlays, "Nobody yet")
        column = QVBoxLayout(self)
        column.setContentsMargins(4, 4, 4, 4)
        column.addWidget(self.figures)
        column.addWidget(self.list, 1)

    def refresh(self, feed: Feed | None) -> None:
        if not feed:
            self.figures.show_values()
            self.list.show_cards([])
            return
        moment, epoch = feed.moment, feed.history.epoch or 0.0
        self.figures.show_values(*(f"{number:,}" for number in (moment.counts[:2] if moment.counts else ())))
        present, cards = {track.person for track in moment.tracks}, []
        for track, face in feed.history.visitors(moment, CARDS):
            when = position(track.first_seen) if feed.player else f"{local(epoch + track.first_seen):%H:%M:%S}"
            note = "● in view" if track.person in present else "gone"
            figures = track.dwell, track.detections, track.detection_rate, track.cascades
            cards.append(Card(track.person or 0, note, f"from {when}", *figures, face))
        self.list.show_cards(cards)
