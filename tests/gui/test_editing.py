"""Drawing, tuning and saving."""

import numpy as np
import pytest
from PyQt6.QtCore import QPointF, Qt
from PyQt6.QtTest import QTest
from PyQt6.QtWidgets import QFileDialog, QInputDialog, QMessageBox

from surveil.config import load_config
from surveil.session import Session, load_detector
from tests.scenes import LINE, SquareDetector


def layout(user):
    return user.window.viewing.layout(user.feed)


def last_counts(user):
    return user.feed.history.latest.counts


def test_what_is_drawn_counts_and_runs_unchanged_headless(launch, video, tmp_path, monkeypatch):
    user = launch().open(video)
    user.press("L")
    user.changing(lambda: user.drag((0.02, 0.5), (0.98, 0.5)))
    assert last_counts(user).lines == {"line 1": (1, 1)} and user.window.tool == "edit"
    user.press("Z")
    for corner in (0.05, 0.6), (0.4, 0.6), (0.4, 0.95), (0.05, 0.95):
        user.click(*corner)
    user.changing(lambda: user.press("Return"))
    user.press("M")
    user.changing(lambda: user.drag((0.6, -0.01), (1.05, 1.05)))
    counts = last_counts(user)
    assert counts == (0, 1, {"line 1": (1, 0)}, {"zone 1": (0, 1)})

    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: ("shop.yaml", ""))
    user.press("Ctrl+S")
    user.wait(lambda: not user.window.isWindowModified())
    visits, crossings = user.logged()
    assert len(visits) == len(crossings) == 1 and list(visits[0]["zones"]) == ["zone 1"]
    *_, end = Session(load_config("shop.yaml"), detector=SquareDetector()).results()
    assert end.counts == counts and "# Which cascades run" in (tmp_path / "shop.yaml").read_text()


def test_shapes_are_moved_reshaped_renamed_and_deleted_with_undo(launch, video, monkeypatch):
    square = [[0.1, 0.1], [0.4, 0.1], [0.4, 0.4], [0.1, 0.4]]
    user = launch(lines=[LINE], zones=[{"name": name, "points": square} for name in ("under", "till")]).open(video)

    def choose(text, *place):
        menu = user.watch.tile.editor.menu_at(QPointF(user.point(*place)))
        next(action for action in menu.actions() if action.text().startswith(text)).trigger()

    user.press("E")
    user.drag((0.2, 0.2), (0.7, 0.2))
    user.drag((0.9, 0.4), (0.95, 0.45))
    QTest.mouseClick(user.view, Qt.MouseButton.LeftButton, pos=user.point(0.75, 0.1))
    QTest.mouseDClick(user.view, Qt.MouseButton.LeftButton, pos=user.point(0.75, 0.1))
    expected = [(0.6, 0.1), (0.75, 0.1), (0.9, 0.1), (0.95, 0.45), (0.6, 0.4)]
    assert np.allclose(layout(user).zones[1].points, expected, atol=0.01)
    choose("Remove corner", 0.75, 0.1)
    assert len(layout(user).zones[1].points) == 4

    for name in "under", "<i>&":
        monkeypatch.setattr(QInputDialog, "getText", lambda *_, name=name, **__: (name, True))
        choose("Rename", 0.75, 0.25)
    assert user.window.banner.text.text() == "two zones are named 'under'" and layout(user).zones[1].name == "<i>&"
    user.wait(lambda: user.window.banner.isVisible() and user.view.area.height() == user.view.height())
    choose("Swap", 0.5, 0.5)
    assert layout(user).lines[0].points == ((1, 0.5), (0, 0.5))
    user.press("Del")
    assert not layout(user).lines
    user.press("Ctrl+Z", "Ctrl+Z")
    assert layout(user).lines[0].points == ((0, 0.5), (1, 0.5))
    user.press("Z")
    user.click(0.5, 0.8)
    user.press("Esc")
    assert user.window.tool == "" and len(layout(user).zones) == 2


def test_tuning_reaches_the_real_detector(launch, walker_video):
    loaded = []
    user = launch(lambda config: loaded.append(config.detector) or load_detector(config)).open(walker_video)
    tuning = user.watch.tuning
    user.watch.side.setCurrentWidget(tuning)
    assert last_counts(user).total == 1
    tuning.mode.setCurrentIndex(tuning.mode.findData("upright"))
    tuning.sensitivity.setValue(30)
    user.changing(lambda: tuning.min_face.setValue(160))
    assert (loaded[-1].mode, loaded[-1].min_score, loaded[-1].min_face) == ("upright", 0.7, 160)
    assert last_counts(user).total == 0 and user.view.smallest_face == 160 and user.logged() == [[], []]


@pytest.mark.parametrize("answer", ["Cancel", "Discard", "Save"])
def test_closing_asks_about_unsaved_changes(launch, video, tmp_path, monkeypatch, answer):
    (path := tmp_path / "a.yaml").write_text("detector:\n  min_face: 30  # far\n")
    user = launch(config=load_config(path)).open(video)
    user.window.saver.path = path
    user.watch.tuning.min_face.setValue(48)
    monkeypatch.setattr(QMessageBox, "question", lambda *_: QMessageBox.StandardButton[answer])
    user.press("Ctrl+Q")
    user.wait(lambda: user.window.isVisible() == (answer == "Cancel"))
    assert load_config(path).detector.min_face == (48 if answer == "Save" else 30) and "# far" in path.read_text()


def test_the_demo_saves_its_tuning_but_not_its_scene(launch, video, tmp_path):
    user = launch(tracker={"relink_seconds": 5})
    user.window.saver.scratch = True
    user.open(video).watch.tuning.min_face.setValue(48)
    user.window.saver.save_to(tmp_path / "a.yaml")
    user.wait(lambda: user.window.saver.path)
    saved = load_config("a.yaml")
    assert (saved.detector.min_face, saved.tracker.relink_seconds, saved.sources) == (48, 5, ())


def test_a_save_that_fails_says_why_and_keeps_the_changes(launch, video, tmp_path):
    user = launch().open(video)
    user.watch.tuning.min_face.setValue(48)
    user.window.saver.save_to(tmp_path / "absent" / "a.yaml")
    user.wait(user.window.banner.isVisible)
    assert "a.yaml: No such file" in user.window.banner.text.text() and user.window.isWindowModified()
