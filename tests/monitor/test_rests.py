"""A run that passes over idle frames against one that gives a result for each."""

import weakref
from collections import deque
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from surveil import demo
from surveil.config import Config
from surveil.errors import InputError
from surveil.monitor.capture import Capture, Delivery
from surveil.monitor.settings import CaptureSettings
from surveil.monitor.sources import Source
from surveil.session import Session
from tests.scenes import frame_of

WALKER = demo.CAST[0]._replace(path=((1.1, 390, 105, 36), (2.5, 470, 235, 62), (3.2, 760, 255, 68)))


def scene(time):
    """Someone passes, and later a ball rolls by."""
    image = cv2.cvtColor(demo.draw(time, [WALKER])[:320, 240:720], cv2.COLOR_BGR2GRAY)
    return cv2.circle(image, (round(400 * (time - 4.5)), 280), 25, 0, -1)


def hidden_statue(time):
    """A face that stands still, is gone, and then comes back and walks. It is a static track until then."""
    return scene(2.2 if time < 0.9 else 0 if time < 5 else 2.2 + max(time - 5.2, 0) / 4)


class Film(Source):
    def __init__(self, times, pictures):
        super().__init__("film")
        self.times, self.pictures = times, pictures

    def frames(self):
        yield from map(frame_of, range(len(self.times)), self.times, self.pictures)


def start(film, every_frame, monkeypatch, **settings):
    monkeypatch.setattr("surveil.session.open_source", lambda *_: film)
    monkeypatch.setattr("surveil.monitor.capture.LIGHT", 0)
    monkeypatch.setattr("surveil.monitor.capture.thread_time", lambda: 0)  # so nothing is read ahead
    film.path = "film"
    return Session(Config.parse({"log": {"db": None}} | settings), ["film"]).results(every_frame)


def facts(result):
    tracks = [track._replace(serial=0, portrait=None) for track in (*result.tracks, *result.others, *result.ended)]
    return result.time, result.records(), tracks, result.events, result.motion, result.counts, result.survivors


@pytest.mark.parametrize("scene", [scene, hidden_statue])
@pytest.mark.parametrize(("fps", "jitter", "search"), [(30, 0, 0.2), (12, 0, 0.2), (25, 0.45, 0.2), (25, 0, 0.33)])
def test_the_frames_that_are_passed_over_had_nothing_to_say(monkeypatch, scene, fps, jitter, search):
    times = (np.arange(6.5 * fps) + np.random.default_rng(0).uniform(0, 2 * jitter, int(np.ceil(6.5 * fps)))) / fps
    film = Film(times.tolist(), list(map(scene, times)))
    tracker = {"search_seconds": search, "relink_seconds": 0.5, "static_seconds": 0.5, "confirm_seconds": 0.4}
    every, some = (list(start(film, every_frame, monkeypatch, tracker=tracker)) for every_frame in (True, False))
    given = {result.processed for result in some}
    assert [facts(result) for result in every if result.processed in given] == list(map(facts, some))
    passed = [result for result in every if result.processed not in given]
    assert len(passed) > fps and not any(one.owners or one.events or one.motion or one.survivors for one in passed)
    assert some[-1].processed == len(times) and some[-1].time == times[-1]
    assert some[-1].counts.total == 1
    assert all(one.others for one in passed) if scene is hidden_statue else any(result.motion for result in some)


def test_a_frame_of_another_size_may_come_in_a_rest(monkeypatch):
    pictures = [scene(0)[:40, :40] if index % 6 == 5 else scene(0) for index in range(19)]
    results = list(start(Film([index / 30 for index in range(19)], pictures), False, monkeypatch))
    assert results[-1].state == "ended" and results[-1].processed == 19


def test_only_the_latest_picture_is_held_while_the_next_is_decoded(monkeypatch):
    alive, held = weakref.WeakSet(), []

    def frames():
        for index in range(60):
            held.append(len(alive))
            alive.add((frame := frame_of(index, index / 30, np.zeros((48, 64), np.uint8))).pixels)
            yield frame

    deque(start(SimpleNamespace(live=False, label="film", frames=frames), False, monkeypatch), maxlen=0)
    assert held == [0] + [1] * 59


def test_a_live_source_counts_what_was_not_wanted_up_to_its_failure():
    def frames():
        yield from (frame_of(index, index / 1000, np.zeros((48, 64), np.uint8)) for index in range(9))
        raise InputError("cut")

    source = SimpleNamespace(live=True, timed=True, patient=True, label="cam", frames=frames)
    capture, items = Capture(source, "cam", CaptureSettings()), []
    capture.wanted_from = 3600
    capture.start(lambda: None)
    while len(items) < 2:
        items += filter(None, [capture.take(3600)])
    capture.stop()
    assert isinstance(last := items[0], Delivery) and (last.frame.index, len(last.skipped), last.dropped) == (8, 8, 0)
    assert items[1] == ("reconnecting", "cut")
