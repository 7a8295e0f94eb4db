"""The start page, live sources, and every state in which there is no picture."""

import logging
import sys
from contextlib import closing
from functools import partial
from threading import Event

import pytest
from PyQt6.QtCore import QMimeData, QPointF, Qt, QTimer, QUrl
from PyQt6.QtGui import QDropEvent
from PyQt6.QtTest import QTest
from PyQt6.QtWidgets import QApplication, QLabel, QLineEdit

from surveil.gui import start_page
from surveil.gui.application import responsive
from surveil.gui.display import has_display
from surveil.gui.stream_dialog import StreamDialog
from surveil.log.store import Store
from surveil.monitor.cameras import find_cameras
from surveil.monitor.sources import Camera
from tests.scenes import SquareDetector, frame_of, picture, walk
from tests.servers import PASSWORD


def drop(window, *paths):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
    keys = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    window.dropEvent(QDropEvent(QPointF(), Qt.DropAction.CopyAction, data, *keys))


def test_a_dropped_file_plays_and_is_offered_next_time(launch, video):
    user = launch()
    assert user.window.page is user.window.start
    drop(user.window, video)
    user.wait(lambda: user.watch.tile and user.frame)
    user.quit()
    user = launch()
    assert user.window.start.recent.item(0).text() == "door.mp4"
    user.click_row(user.window.start.recent, 0)
    user.wait(lambda: user.watch.tile and user.frame)


def test_a_dropped_settings_file_is_used_or_refused_by_name(launch, video, tmp_path):
    user = launch()
    (path := tmp_path / "a.yaml").write_text("detecter: {}")
    drop(user.window, path)
    user.wait(lambda: "detecter: unknown setting" in user.window.banner.text.text())
    path.write_text(f"sources: [{{name: door, address: '{video}'}}]\ndetector: {{min_face: 32}}")
    drop(user.window, path)
    user.wait(lambda: user.watch.tile and user.feed.name == "door" and user.watch.tuning.min_face.value() == 32)


def test_a_camera_is_offered_and_takes_changes_without_ending_its_visit(launch, tmp_path, monkeypatch):
    for node, index in ("video0", 0), ("video1", 1):
        (tmp_path / node).mkdir()
        (tmp_path / node / "name").write_text("Door <b>cam\n")
        (tmp_path / node / "index").write_text(f"{index}\n")
    monkeypatch.setattr(start_page, "find_cameras", partial(find_cameras, tmp_path))
    swaying = walk((0, 100, 60), (1, 130, 60), (2, 100, 60))

    def frames(_camera):
        for index in range(10**9):
            Event().wait(0.02)
            yield frame_of(index, 0.0, picture(swaying(index / 25 % 2)))

    monkeypatch.setattr(Camera, "frames", frames)
    loaded = []
    user = launch(lambda config: loaded.append(config) or SquareDetector(), tracker={"relink_seconds": 60})
    cameras = user.window.start.cameras
    user.wait(lambda: [cameras.item(row).text() for row in range(cameras.count())] == ["0: Door <b>cam"])
    user.click_row(cameras, 0)
    user.wait(lambda: user.watch.tile and user.view.moment.tracks)
    assert not user.watch.transport.isVisible()
    user.press("Z")
    user.drag((0.1, 0.1), (0.9, 0.9))
    user.wait(lambda: user.view.moment.counts.zones == {"zone 1": (1, 1)})
    user.watch.tuning.min_face.setValue(32)
    user.wait(lambda: loaded[-1].detector.min_face == 32)
    [visit], _ = user.logged()
    assert list(visit["zones"]) == ["zone 1"]


def test_a_stream_reconnects_and_its_password_is_nowhere(launch, camera, video, tmp_path):
    camera.start(video)
    user = launch()
    user.press("Ctrl+U")
    dialog = user.window.findChild(StreamDialog)
    QApplication.clipboard().setText(camera.url())
    dialog.address.paste()
    assert "s3cr" not in "".join(edit.displayText() for edit in dialog.findChildren(QLineEdit))
    QTest.keyClick(dialog.address, Qt.Key.Key_Return)
    user.wait(lambda: user.watch.tile and user.view.moment.frame)
    camera.kill()
    user.wait(lambda: user.status[0] == "Reconnecting…")
    texts = [*user.status[:2], user.view.title, *(label.text() for label in user.window.findChildren(QLabel))]
    camera.start(video)
    user.wait(lambda: not user.status[0])
    user.window.saver.save_to(tmp_path / "a.yaml")
    user.wait(lambda: "set CAMERA1_PASSWORD" in user.window.banner.text.text())
    user.quit()
    files = [path.read_bytes() for path in tmp_path.iterdir() if path.is_file() and path.name != "mediamtx.yml"]
    assert "s3cr" not in str([texts, files])

    user = launch()
    user.click_row(user.window.start.recent, 0)
    dialog = user.window.findChild(StreamDialog)
    QTest.keyClick(dialog.password, Qt.Key.Key_Return)
    assert dialog.problem.text() == "This stream needs its password."
    dialog.password.setText(PASSWORD)
    QTest.keyClick(dialog.password, Qt.Key.Key_Return)
    user.wait(lambda: user.watch.tile and user.view.moment.frame)


def test_starting_and_compiling_are_shown(launch, video, caplog):
    loaded, compiled = Event(), Event()
    caplog.set_level(logging.INFO, "surveil")

    class Compiling(SquareDetector):
        def warm_up(self):
            logging.getLogger("surveil.jit").info("Compiling")
            compiled.wait()

    user = launch(lambda _config: loaded.wait() and Compiling())
    try:
        user.window.open_sources([str(video)])
        user.wait(lambda: user.status[0] == "Starting…")
        loaded.set()
        user.wait(lambda: user.status[0] == "Compiling the detector" and user.frame == 0)
    finally:
        loaded.set()
        compiled.set()
    user.wait(lambda: user.frame)


def test_a_log_that_is_in_use_is_named_and_can_be_tried_again(launch, video, tmp_path):
    user = launch()
    with closing(Store(tmp_path / "surveil.db")):
        user.window.open_sources([str(video)])
        user.wait(lambda: "another run is writing this log" in user.status[1])
    user.press("F5")
    user.wait(lambda: user.watch.tile and user.frame)
    assert user.quit()


def test_a_bad_source_fails_beside_a_good_one(launch, video, tmp_path):
    (tmp_path / "text.mp4").write_text("text")
    user = launch()
    user.window.open_sources([str(video), "text.mp4", "gone.mp4"])
    user.wait(lambda: len(user.watch.tiles) == 3 and user.frame)
    views = [tile.view for tile in user.watch.tiles[1:]]
    user.wait(lambda: all(view.status and view.status.headline == "Failed" for view in views))
    assert "not a video" in views[0].status.detail and "No such file" in views[1].status.detail
    assert not user.quit()


def test_an_error_in_the_pipeline_is_shown_and_the_window_goes_on(launch, video):
    user = launch(lambda _config: SquareDetector(lambda: 1 / 0))
    user.window.open_sources([str(video)])
    user.wait(lambda: user.watch.tile and "ZeroDivisionError" in user.status[1] and user.frame)
    assert not user.quit()


def test_an_error_in_a_slot_does_not_abort_or_quote_itself(launch, caplog):
    user = launch()
    with responsive(user.window):
        QTimer.singleShot(0, partial(int, PASSWORD))
        user.wait(user.window.banner.isVisible)
    assert user.window.banner.text.text() == "an unexpected ValueError" and PASSWORD not in caplog.text


def test_the_layout_and_the_look_are_remembered(launch, video):
    user = launch().open(video)
    user.window.menus["dark"].trigger()
    user.watch.bottom.setCurrentIndex(1)
    user.watch.rows.setSizes([350, 290])
    user.press("F9", "B")
    rows = user.watch.rows.sizes()
    user.quit()
    user = launch().open(video)
    assert user.watch.side.isHidden() and user.watch.timing.isVisible() and user.window.overlays.blur
    assert user.watch.rows.sizes() == rows and user.window.palette().window().color().lightness() < 80
    user.window.menus["light"].trigger()
    user.wait(lambda: user.watch.counts.palette().base().color().lightness() > 200)


def test_a_damaged_memory_gives_the_defaults(launch, tmp_path):
    (tmp_path / "window.ini").write_text('[version1]\nrecent=[1, {\ntheme=7\ngeometry="\\"é\\""\ntab\\side=99\n')
    window = launch().window
    assert window.memory.recent == [] and window.menus["system"].isChecked()


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_a_platform_that_does_not_work_is_no_display(monkeypatch):
    monkeypatch.setenv("QT_QPA_PLATFORM", "no-such-platform")
    assert not has_display()
