"""Scenes with known answers: bright textured squares stand for faces, and a threshold stands for the detector."""

import time
from fractions import Fraction
from types import SimpleNamespace

import av
import cv2
import numpy as np

from surveil.config import Config
from surveil.detections import Detections
from surveil.frames import Frame
from surveil.monitor.monitor import Monitor
from surveil.session import Session

SIZE = 40
TEXTURE = cv2.resize(np.random.default_rng(0).integers(150, 256, (10, 10), np.uint8), (SIZE, SIZE))


def picture(centres, shape=(240, 320)):
    image = np.full(shape, 40, np.uint8)
    for x, y, *_ in centres:
        shift = np.array([[1, 0, x - SIZE / 2], [0, 1, y - SIZE / 2]], float)
        cv2.warpAffine(TEXTURE, shift, shape[::-1], image, borderMode=cv2.BORDER_TRANSPARENT)
    return image


def faces_at(centres):
    """From rows of x, y and perhaps a score."""
    rows = np.array([(*centre, 0.95)[:3] for centre in centres]).reshape(-1, 3)
    boxes = np.column_stack([rows[:, :2] - SIZE / 2, np.full((len(rows), 2), SIZE)])
    return Detections(boxes, rows[:, 2], np.zeros(len(rows), int), np.full(len(rows), "none"))


def scan_of(faces):
    return SimpleNamespace(faces=faces, survivors=(len(faces),), seconds={"scan": 0.001})


def frame_of(index, seconds, image, epoch=1_800_000_000.0):
    return Frame(index, seconds, lambda colour: cv2.cvtColor(image, cv2.COLOR_GRAY2BGR) if colour else image, epoch)


def monitor_for(settings=None, next_person=None, name="door"):
    config = Config.parse(settings or {})
    return Monitor(name, f"{name}.mp4", config, config.tracker, config.detector.min_score, next_person)


def play(script, seconds, fps=25, settings=None, image=None, monitor=None, epoch=1_800_000_000.0):
    """The results when `script(time)` gives the detections, and last the source's end."""
    monitor, results = monitor or monitor_for(settings), []
    for index in range(round(seconds * fps)):
        centres = script(index / fps)
        frame = frame_of(index, index / fps, image(index / fps) if image else picture(centres), epoch)
        results.append(monitor.step(frame, scan_of(faces_at(centres))))
    return [*results, monitor.pause("ended")]


def walk(*points):
    """A script for one person, from rows of time, x and y."""
    times, xs, ys = np.array(points, float).T
    return lambda t: [(np.interp(t, times, xs), np.interp(t, times, ys))] if times[0] <= t <= times[-1] else []


def together(*scripts):
    return lambda t: [centre for script in scripts for centre in script(t)]


TWO_VISITS = together(walk((0.5, 60, 30), (2, 60, 210)), walk((2.5, 260, 210), (4, 260, 30)))
LINE = {"name": "door", "points": [[0, 0.5], [1, 0.5]]}


def write_video(path, script=TWO_VISITS, seconds=4.4, fps=25, shape=(240, 320), stamps=None, rotation=0, **options):
    """H.264. `stamps` are each frame's time in milliseconds."""
    stamps = stamps or [round(1000 * i / fps) for i in range(round(seconds * fps))]
    with av.open(f"file:{path}", "w", options=options) as container:
        stream = container.add_stream("libx264", fps, {"preset": "veryfast", "g": "12", "bf": "2"})
        stream.codec_context.height, stream.codec_context.width = shape
        stream.codec_context.time_base = Fraction(1, 1000)
        if rotation:
            stream.set_display_rotation(rotation)
        for stamp in stamps:
            frame = av.VideoFrame.from_ndarray(picture(script(stamp / 1000), shape), "gray")
            frame.pts, frame.time_base = stamp, Fraction(1, 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


class SquareDetector:
    """`delay()` gives the seconds that a scan takes."""

    def __init__(self, delay=None):
        self.delay = delay

    def warm_up(self):
        pass

    def scan(self, image, regions=None):
        if self.delay:
            time.sleep(self.delay())
        *_, stats, centres = cv2.connectedComponentsWithStats((image > 100).astype(np.uint8))
        return scan_of(faces_at(centres[1:][stats[1:, 4] > 400]))


def session_for(*sources, delay=None, **settings):
    config = Config.parse({"log": {"db": None}} | settings)
    return Session(config, [str(source) for source in sources], detector=SquareDetector(delay))
