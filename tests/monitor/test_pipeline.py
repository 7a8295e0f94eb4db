import gc
import random
import shutil
import threading
import time
from functools import partial
from http.server import BaseHTTPRequestHandler, SimpleHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from surveil.monitor.capture import Capture, LiveClock
from surveil.monitor.settings import CaptureSettings
from tests.scenes import LINE, frame_of, picture, session_for, write_video
from tests.servers import running, wait_for


def frames(results):
    return [result for result in list(results) if result.frame]


@pytest.fixture
def webcam(monkeypatch):
    """OpenCV's camera, played by one that gives 200 frames a second while it is plugged in."""

    class Webcam:
        plugged = True

        def __init__(self, _device):
            pass

        def isOpened(self):
            return Webcam.plugged

        def read(self):
            time.sleep(0.005)
            return Webcam.plugged, np.zeros((48, 64, 3), np.uint8)

        def release(self):
            pass

    monkeypatch.setattr(cv2, "VideoCapture", Webcam)
    return Webcam


@pytest.fixture
def serve():
    servers = []

    def start(handler):
        servers.append(server := ThreadingHTTPServer(("127.0.0.1", 0), handler))
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        return f"http://127.0.0.1:{server.server_port}"

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.mark.parametrize("threads", [1, 4])
def test_a_file_gives_every_frame_in_order_however_long_each_scan_takes(video, threads):
    delay = partial(random.Random(0).uniform, 0, 0.003)
    results = list(session_for(video, delay=delay, detector={"threads": threads}, lines=[LINE]).results())
    assert [result.state for result in results] == ["connecting", *["running"] * 110, "ended"]
    assert [result.frame.index for result in frames(results)] == list(range(110))
    assert (results[-1].counts.total, results[-1].counts.lines, results[-1].dropped) == (2, {"door": (1, 1)}, 0)
    assert set(results[1].seconds) == {"decode", "scan", "track"}


def test_a_file_is_read_ahead_only_while_its_taker_is_busy(monkeypatch):
    clock, readers = SimpleNamespace(now=0.0), []
    monkeypatch.setattr("surveil.monitor.capture.thread_time", lambda: clock.now * is_taker())

    def is_taker():
        return threading.current_thread() is threading.main_thread()

    def read():
        for index in range(1200):
            readers.append(is_taker())
            frame = frame_of(index, index / 30, np.zeros((48, 64), np.uint8))
            frame.seconds = 1
            yield frame

    source = SimpleNamespace(live=False, path="door.mp4", frames=read)
    capture, taken = Capture(source, "door", CaptureSettings()), []
    capture.start(lambda: None, alone=True)
    while (item := capture.take(0)) != ("ended", ""):
        if item:
            taken.append(item.frame.index)
            clock.now += 0.9 if 300 <= item.frame.index < 700 else 0.1
    capture.stop()
    assert taken == list(range(1200))
    assert all(readers[100:300]) and not any(readers[450:700]) and all(readers[900:])


@pytest.mark.parametrize(("threads", "alone"), [(1, True), (2, False)])
def test_a_file_that_feeds_a_pool_is_always_read_ahead(video, monkeypatch, threads, alone):
    start, told = Capture.start, []
    monkeypatch.setattr(Capture, "start", lambda self, wake, alone: (told.append(alone), start(self, wake, alone)))
    assert len(frames(session_for(video, detector={"threads": threads}).results())) == 110
    assert told == [alone]


@pytest.mark.parametrize("threads", [1, 2])
def test_sources_take_turns_share_the_numbers_and_outlive_one_that_fails(video, tmp_path, threads):
    copies = [shutil.copy(video, tmp_path / f"{i}.mp4") for i in range(3)]
    (tmp_path / "bad.mp4").write_text("text")
    sources = *copies, tmp_path / "bad.mp4", tmp_path / "gone.mp4"
    session = session_for(*sources, delay=lambda: 0.002, detector={"threads": threads})
    results = list(session.results())
    first_half = [result.source for result in frames(results)[:165]]
    assert len(frames(results)) == 330 and all(first_half.count(str(copy)) > 30 for copy in copies)
    assert sorted(track.person for result in results for track in result.ended) == [1, 2, 3, 4, 5, 6]
    assert len(session.failures) == 2


def test_a_slow_detector_drops_live_frames_and_counts_them(webcam):
    with running(session_for(0, delay=lambda: 0.05, detector={"threads": 1})) as results:
        wait_for(lambda: len(frames(results)) > 8)
    last = frames(results)[-1]
    assert last.dropped == last.frame.index + 1 - len(frames(results)) > 0
    assert results[-1].state == "ended"


def test_a_burst_of_live_frames_is_kept_until_it_is_stale():
    delivered, finished = threading.Event(), threading.Event()

    def burst():
        yield from (frame_of(index, index / 30, np.zeros((48, 64), np.uint8)) for index in range(15))
        delivered.set()
        finished.wait()

    capture = Capture(SimpleNamespace(live=True, timed=True, label="cam", frames=burst), "cam", CaptureSettings())
    capture.start(lambda: None)
    assert delivered.wait(60)
    assert [capture.take(3600).dropped for _ in range(10)] == [0] * 10
    assert capture.take(-1).dropped == 4
    capture.stop()
    finished.set()


def test_a_camera_that_is_unplugged_is_waited_for_but_an_absent_one_fails(webcam):
    with running(session_for(0)) as results:
        wait_for(lambda: frames(results))
        webcam.plugged = False
        wait_for(lambda: results[-1].state == "reconnecting")
        webcam.plugged = True
        wait_for(lambda: results[-1].frame)
    assert min(np.diff([(result.time, result.frame.index) for result in frames(results)], axis=0).ravel()) > 0
    webcam.plugged = False
    last = list(session_for(0).results())[-1]
    assert last.state == "failed" and "camera 0: the camera cannot be opened" in last.message


@pytest.mark.parametrize("name", ["a.mp4", "a.ts"])
def test_a_file_over_http_loses_nothing_and_ends(tmp_path, serve, name):
    video = write_video(tmp_path / name)
    url = serve(partial(SimpleHTTPRequestHandler, directory=video.parent))
    results = list(session_for(f"{url}/{video.name}", delay=lambda: 0.002).results())
    assert len(frames(results)) == 110 and results[-1].state == "ended"


def test_mjpeg_is_live_and_timed_as_it_arrives(serve):
    class Camera(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=next")
            self.end_headers()
            jpeg = cv2.imencode(".jpg", picture([]))[1].tobytes()
            for _ in range(25):
                self.wfile.write(b"--next\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n" % len(jpeg))
                self.wfile.write(jpeg + b"\r\n")
                time.sleep(0.1)

    with running(session_for(serve(Camera))) as results:
        wait_for(lambda: any(result.state == "reconnecting" for result in list(results)))
    assert frames(results)[-1].time > 1.1  # FFmpeg's own times would end at 0.96


def test_the_live_clock_follows_stamps_but_not_their_jumps():
    clock = LiveClock()
    assert clock.place(7.0, 100.0, 5000.0) == (0, 5000)
    assert clock.place(7.04, 100.3, 5000.3) == pytest.approx((0.04, 5000))
    assert clock.place(9999.0, 100.4, 5000.4)[0] < 1
    clock.restart()
    assert clock.place(0.0, 160.0, 8660.0) == (60, 8600)  # the machine's clock was set an hour on


def test_nothing_piles_up(tmp_path, video):
    def run():
        for _ in session_for(video, lines=[LINE], log={"db": tmp_path / "a.db", "clips": True}).results():
            pass
        gc.collect()
        return len(gc.get_objects()), threading.active_count()

    (objects, threads), (later_objects, later_threads) = [run() for _ in range(3)][1:]
    assert later_objects - objects < 50 and later_threads <= threads
