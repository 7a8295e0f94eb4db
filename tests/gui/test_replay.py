from math import inf
from threading import Event, current_thread

import cv2
import numpy as np
import pytest
from PyQt6.QtCore import QPoint, Qt
from PyQt6.QtTest import QTest

from surveil.monitor.seeking import PacketReader
from surveil.monitor.settings import CaptureSettings
from surveil.monitor.sources import open_source
from tests.scenes import LINE, TWO_VISITS, SquareDetector, picture, write_video


def test_seeking_back_and_playing_twice_count_nobody_twice(launch, video):
    user = launch(lines=[LINE]).open(video)
    user.press(*["]"] * 5)
    assert user.player.speed == inf
    for _ in range(2):
        user.press("Space")
        user.wait(lambda: not user.player.playing and user.frame == 109 and user.status[0] == "End of recording")
        assert user.view.moment.counts.total == 2 and user.view.moment.counts.lines == {"door": (1, 1)}
    user.go_to(1.0)
    assert user.view.moment.counts.total == 1
    assert list(map(len, user.logged())) == [2, 2]


def test_keys_step_and_go_from_visit_to_visit(launch, video):
    user = launch().open(video)
    starts = [round(25 * mark.start) for mark in user.feed.history.marks() if mark.person]
    assert starts == [13, 63]
    for keys, frame in [
        (["Right"] * 3, 3), (["Left"], 2), (["N"], 13), (["N"], 63), (["N", "Right"], 64), (["P"], 63), (["P"], 13),
        (["End"], 109), (["Left"], 108), (["Home"], 0), (["Shift+Right"], 109),
    ]:  # fmt: skip
        user.press(*keys)
        user.wait(lambda frame=frame: user.frame == frame)
    user.press("[", "[", "[")
    user.wait(lambda: user.watch.transport.speed.currentText() == "0.25×")


@pytest.mark.parametrize("suffix", ["ts", "mp4"])
def test_a_click_on_the_timeline_shows_the_exact_frame_with_its_own_boxes(launch, tmp_path, suffix):
    stamps = np.cumsum(np.random.default_rng(1).choice([20, 40, 90], 88)).tolist()
    path = write_video(tmp_path / f"a.{suffix}", stamps=stamps)
    frames = list(open_source(str(path), CaptureSettings()).frames())
    user = launch().open(path)
    timeline = user.watch.transport.timeline
    user.wait(lambda: timeline.length == frames[-1].time and len([m for m in timeline.marks if m.person]) == 2)
    for time in 3.3, 1.1, 2.9:
        before = user.frame
        QTest.mouseClick(timeline, Qt.MouseButton.LeftButton, pos=QPoint(round(timeline.x_of(time)), 10))
        user.wait(lambda before=before: user.frame != before)
        moment = user.view.moment
        assert abs(moment.frame.time - time) < 0.11 and np.array_equal(moment.frame.grey, frames[user.frame].grey)
        assert np.allclose(moment.faces[0].box, SquareDetector().scan(moment.frame.grey).faces.boxes[0])


def test_a_folder_of_frames_replays(launch, tmp_path):
    (folder := tmp_path / "frames").mkdir()
    for index in range(40):
        cv2.imwrite(str(folder / f"{index}.png"), picture(TWO_VISITS(index / 25)))
    user = launch().open(folder)
    user.go_to(1.2)
    assert user.frame == 30 and [face.person for face in user.view.moment.faces] == [1]


def test_a_frame_ahead_of_the_analysis_says_so_and_is_counted_later(launch, video):
    gate, scans = Event(), iter(range(10**6))

    class Held(SquareDetector):
        def scan(self, image, regions=None):
            if current_thread().name != "player" and next(scans) > 5:
                gate.wait()
            return super().scan(image, regions)

    user = launch(lambda _config: Held())
    try:
        user.window.open_sources([str(video)])
        user.wait(lambda: user.watch.tile and user.status[0] == "Playing as fast as it is analysed")
        user.player.pause()
        user.player.seek(3.0)
        user.wait(lambda: user.frame == 75 and user.view.moment.faces)
        assert user.status[0] == "Not counted yet" and user.view.moment.faces[0].person is None
        assert user.feed.history.changes(3.0)[-1].time < 1
    finally:
        gate.set()
    user.wait(lambda: user.view.moment.counts)
    assert user.frame == 75 and user.view.moment.faces[0].person == 2


def test_closing_half_way_through_a_second_analysis_loses_no_visit_and_doubles_none(launch, video):
    passes, gate = [], Event()

    def load(_config):
        passes.append(scans := iter(range(10**6)))
        return SquareDetector(lambda: len(passes) > 1 and next(scans) > 55 and gate.wait() and 0)

    user = launch(load, detector={"threads": 2}).open(video)
    try:
        user.press("F5")
        user.wait(lambda: len(passes) == 2 and 1.5 < user.feed.history.reach < 2.4)
        user.window.viewing.close()
    finally:
        gate.set()
    assert [(visit["person"], visit["position"]) for visit in user.logged()[0]] == [(3, 0.52), (2, 2.52)]


def test_a_recording_that_is_opened_in_a_second_window_counts_once(launch, video):
    assert [visit["person"] for visit in launch().open(video).logged()[0]] == [1, 2]
    assert [visit["person"] for visit in launch().open(video).logged()[0]] == [3, 4]


def test_a_seek_past_what_is_listed_of_a_long_file_says_so_and_arrives(launch, video, monkeypatch):
    gate, catalogue = Event(), PacketReader.catalogue

    def held(reader):
        for index, row in enumerate(catalogue(reader)):
            if index == 30:
                gate.wait()
            yield row

    monkeypatch.setattr(PacketReader, "catalogue", held)
    try:
        user = launch().open(video)
        user.player.seek(4.0)
        user.wait(lambda: user.status[0] == "Seeking…")
        assert user.player.hurried and user.frame == 0
    finally:
        gate.set()
    user.wait(lambda: user.frame == 100 and not user.player.hurried)
