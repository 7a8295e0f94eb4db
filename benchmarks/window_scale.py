"""The window on long recordings and large logs. From the checkout, with Xvfb and ffmpeg:

    python -m benchmarks.window_scale

The recordings are small pictures at 25 frames a second. Their visits are made up, one every 2 s, so that the panels can
be timed without waiting for the analysis.
"""

import os
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.logs import write_log
from benchmarks.window import Pulse, open_video, wait
from surveil.config import Config
from surveil.gui.application import make_application, responsive
from surveil.gui.memory import Memory
from surveil.gui.window import Window
from surveil.results import Counts, Result, Track
from tests.scenes import write_video
from tests.servers import virtual_display


@contextmanager
def timed(doing):
    pulse, began, used = Pulse(), time.monotonic(), time.thread_time()
    yield
    pulse.beat()
    seconds, own = time.monotonic() - began, time.thread_time() - used
    print(f"  {doing}: {seconds:.2f} s, {own:.2f} s of it on the interface thread;", end="")
    pulse.report("it ran")


def idle(seconds):
    end = time.monotonic() + seconds
    wait(lambda: time.monotonic() > end)


def invent_visits(history, frame, seconds):
    for person, start in enumerate(range(0, seconds, 2), 1_000):
        track = Track(person, "present", (0, 0, 30, 30), (0, 0), 1, start, start + 1, 25, 25, {"main": 25}, {}, None)
        for moment, in_view in (start, 1), (start + 1, 0):
            facts = {"ended": (track,), "motion": (start + 1.2, start + 1.8)}
            history.write(Result("", "", "running", moment, 0, Counts(in_view, person), frame, **facts))


def recording(window, folder, hours):
    print(f"a recording of {hours} h:")
    piece, path = write_video(folder / "piece.mp4", seconds=60), folder / f"{hours}.mp4"
    subprocess.run(["ffmpeg", "-v", "error", "-stream_loop", str(60 * hours - 1), "-i", piece, "-c", "copy", path])
    with timed("opening"):
        feed, view, _ = open_video(window, path)
    with timed("seeking to the last minute at once"):
        feed.player.pause()
        feed.player.seek(goal := 3600 * hours - 60)
        wait(lambda: abs(view.moment.frame.time - goal) < 0.1)
    window.viewing._session.stop()
    wait(lambda: feed.history.state == "ended" and feed.player.reel.complete)
    invent_visits(feed.history, view.moment.frame, 3600 * hours)
    feed.player.play()
    with timed("playing for 5 s"):
        idle(5)
    with timed("the previous visit"):
        feed.player.pause()
        feed.player.skip_to_visit(False)
        wait(lambda: abs(view.moment.frame.time - feed.player.position) < 1e-3)
    window.close_sources()


def review(window, folder, visits):
    print(f"a log of {visits:,} visits:")
    page = window.review
    write_log(path := folder / f"{visits}.db", visits)
    steps = {
        "opening": lambda: window.open_log(path),
        "one zone": lambda: page.filters.zone.setCurrentIndex(1),
        "motion": lambda: page.filters.kind.setCurrentIndex(2),
        "dismissed visits": lambda: page.filters.kind.setCurrentIndex(1),
        "counted visits": lambda: (page.filters.kind.setCurrentIndex(0), page.filters.zone.setCurrentIndex(0)),
        "dismissing one": lambda: (page.list.choose(0), page.dismiss()),
    }
    for doing, step in steps.items():
        with timed(doing):
            step()
            wait(lambda: not page.background.pending)


def main(folder):
    window = Window(Config.parse({"log": {"db": folder / "a.db"}}), Memory(folder / "window.ini"))
    with responsive(window):
        window.resize(1920, 1080)
        window.show()
        for hours in 1, 10:
            recording(window, folder, hours)
        for visits in 100_000, 1_000_000:
            review(window, folder, visits)
        window.finish()


if __name__ == "__main__":
    with TemporaryDirectory() as name, virtual_display("1920x1080") as display:
        os.environ.update(display)
        application = make_application()
        main(Path(name))
        sys.stdout.flush()
        del application
