import csv
import shutil
from datetime import datetime
from pathlib import Path

import numpy as np
import pytest
from PyQt6.QtCore import QDateTime
from PyQt6.QtWidgets import QFileDialog, QLineEdit

from surveil import demo
from surveil.gui import review_page
from surveil.log.report import Report
from tests.scenes import LINE, session_for, walk, write_video

LEFT = {"name": "left's", "points": [[0, 0], [0.5, 0], [0.5, 1], [0, 1]]}


@pytest.fixture
def user(launch, video, tmp_path):
    """Reviews two sources, a day apart, with two visits each. Only the second has clips."""
    for day, name in (1, "front"), (2, "back"):
        source = {"address": str(shutil.copy(video, tmp_path / f"{name}.mp4")), "name": name}
        settings = {"sources": [source | {"start": datetime(2026, 3, day, 9)}], "lines": [LINE], "zones": [LEFT]}
        list(session_for(log={"db": "a.db", "clips": day == 2, "min_free_megabytes": 0}, **settings).results())
    user = launch(log={"db": "a.db"})
    user.press("Ctrl+3")
    shows(user, 4, 3, 2, 1)
    return user


def shows(user, *people):
    review = user.review
    user.wait(lambda: not review.background.pending and tuple(card.person for card in review.list.cards) == people)


def counted():
    with Report(Path("a.db")) as report:
        return [visit["person"] for visit in report.visits()], [row["person"] for row in report.crossings()]


def test_filters_narrow_the_list_and_the_export(user):
    filters = user.review.filters
    filters.zone.setCurrentText("In left's")
    shows(user, 3, 1)
    filters.source.setCurrentText("front")
    shows(user, 1)
    user.press("Ctrl+E")
    dialog = user.window.findChild(QFileDialog)
    dialog.findChild(QLineEdit, "fileNameEdit").setText("visits")
    dialog.accept()
    user.wait(lambda: user.window.hint.text() == "Exported to visits.csv.")
    with Path("visits.csv").open() as file:
        assert [row["person"] for row in csv.DictReader(file)] == ["1"]
    filters.source.setCurrentIndex(0)
    filters.zone.setCurrentIndex(0)
    filters.period.setCurrentText("Today")
    shows(user)
    filters.period.setCurrentText("Between")
    filters.start.setDateTime(QDateTime(2026, 3, 2, 0, 0))
    shows(user, 4, 3)
    filters.stop.setDateTime(QDateTime(2026, 3, 1, 0, 0))
    user.wait(lambda: user.review.list.empty == "the range ends before it begins")


def test_a_click_shows_the_moment_from_the_recording_or_a_clip_or_else_the_face(user, tmp_path):
    view = user.review.view

    def shown(row, person):
        user.click_row(user.review.list, row)
        user.wait(lambda: view.moment.faces and view.moment.faces[0].person == person)
        x, y, w, h = map(round, view.moment.faces[0].box)
        assert view.moment.frame.grey[y + 2 : y + h - 2, x + 2 : x + w - 2].min() > 100  # the box is on its square

    shown(3, 1)
    shown(2, 2)
    assert [mark.person for mark in user.review.transport.player.notes.marks() if mark.person] == [1, 2]
    for name in "front", "back":
        (tmp_path / f"{name}.mp4").unlink()
    shown(0, 4)
    user.click_row(user.review.list, 3)
    user.wait(lambda: view.status and view.status.headline == "No video" and view.moment.frame)
    assert "no longer at" in view.status.detail and "s in left's" in user.review.details.text()


def test_a_dismissed_visit_leaves_every_count_until_it_is_taken_back(user):
    user.click_row(user.review.list, 1)
    user.press("Del")
    shows(user, 4, 2, 1)
    assert counted() == ([1, 2, 4], [1, 2, 4]) and user.review.list.chosen == [2]
    user.press("Ctrl+Z")
    shows(user, 4, 3, 2, 1)
    user.press("Ctrl+Y")
    user.review.filters.kind.setCurrentText("Dismissed visits")
    shows(user, 3)
    user.click_row(user.review.list, 0)
    user.press("Del")
    shows(user)
    assert counted() == ([1, 2, 3, 4], [1, 2, 3, 4])


def test_scrolling_to_the_end_lists_more(user, monkeypatch):
    monkeypatch.setattr(review_page, "PAGE", 3)
    user.review.list.setFixedSize(300, 100)
    user.review.filters.changed.emit()
    shows(user, 4, 3, 2)
    bar = user.review.list.verticalScrollBar()
    user.wait(bar.maximum)
    bar.setValue(bar.maximum())
    shows(user, 4, 3, 2, 1)


def test_motion_with_no_face_is_on_the_timeline_and_can_be_reviewed(launch, tmp_path):
    path = write_video(tmp_path / "hood.mp4", walk((0.5, 30, 120), (3, 290, 120)))
    user = launch(detector={"min_score": 0.99}).open(path)
    user.wait(lambda: [mark.person for mark in user.watch.transport.timeline.marks] == [None])
    viewing = user.window.viewing
    user.changing(lambda: user.press("F5"))
    user.press("Ctrl+W")
    user.wait(lambda: viewing.finished)
    user.review.filters.kind.setCurrentText("Motion with no face")
    user.press("Ctrl+3")
    user.wait(lambda: user.review.list.cards)
    assert len(user.review.list.cards) == 1
    user.click_row(user.review.list, 0)
    user.wait(lambda: user.review.view.moment.frame)
    assert 0.2 < user.review.view.moment.frame.time < 1.5


def test_a_scanned_recording_is_reviewed(launch, surveil, walker_video):
    assert surveil("scan", walker_video, "--threads", 1).status == 0
    user = launch()
    user.press("Ctrl+3")
    user.wait(lambda: user.review.list.cards)
    user.click_row(user.review.list, 0)
    user.wait(lambda: user.review.view.moment.faces)
    [face], time = user.review.view.moment.faces, user.review.view.moment.frame.time
    times, xs, *_ = zip(*demo.CAST[0].path, strict=True)
    assert face.person == 1 and abs(face.box[0] + face.box[2] / 2 - np.interp(time, times, xs)) < 12


def test_what_is_no_log_is_refused_and_left_alone(launch, tmp_path):
    (path := tmp_path / "notes.db").write_text("not a database, but long enough to be read as one" * 9)
    user = launch()
    user.window.opener.take([str(path)])
    user.wait(lambda: "not a database" in user.review.list.empty)
    assert path.read_text().startswith("not a")
