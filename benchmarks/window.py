"""How the window keeps up. From the checkout, on Linux with Xvfb and ffmpeg: python -m benchmarks.window [VIDEO]

It plays 1080p at 25 frames a second in a real window of 1920x1080, with the default settings and every overlay, and
then seeks in copies of it. Without a VIDEO it uses the demo's scene, enlarged, with a camera's noise.
"""

import os
import random
import subprocess
import sys
import time
import zlib
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PyQt6.QtCore import QEventLoop, Qt, QTimer

from surveil import demo
from surveil.config import Config
from surveil.gui.application import make_application, responsive
from surveil.gui.memory import Memory
from surveil.gui.window import Window
from surveil.monitor.sources import open_source
from tests.servers import virtual_display

SEEKS = 30


def encode(folder, video):
    """H.264 at 4 Mbit/s with a keyframe every 2 s, as cameras send it; then variable-rate and MPEG-TS copies."""
    noise = "" if video else ",noise=alls=4:allf=t"
    if not video:
        demo.write_video(video := folder / "demo.mp4")
    x264 = "-an", "-c:v", "libx264", "-preset", "veryfast", "-b:v", "4M", "-g", "50"
    uneven = "-vf", "select='gt(random(0),0.3)'", "-fps_mode", "vfr"
    for name, arguments in {
        "constant.mp4": ("-t", "18", "-i", video, "-vf", f"scale=1920:1080,fps=25{noise}", *x264),
        "variable.mp4": ("-t", "10", "-i", folder / "constant.mp4", *uneven, *x264),
        "stream.ts": ("-i", folder / "constant.mp4", "-c", "copy"),
    }.items():
        subprocess.run(["ffmpeg", "-v", "error", *arguments, folder / name], check=True)
        yield folder / name


class Pulse:
    """The gaps between the turns of a 5 ms timer: how long the interface thread was kept from its events.

    Each is taken by the clock, and in the thread's own processor time, which a busy machine does not lengthen.
    """

    def __init__(self):
        self.beats, self.timer = [], QTimer()
        self.timer.setTimerType(Qt.TimerType.PreciseTimer)
        self.timer.timeout.connect(self.beat)
        self.timer.start(5)
        self.beat()

    def beat(self):
        self.beats.append((time.monotonic(), time.thread_time()))

    def report(self, doing):
        clock, processor = 1000 * np.diff(self.beats, axis=0).max(axis=0)
        print(f"  longest block while {doing}: {clock:.0f} ms ({processor:.0f} ms of processor time)")
        del self.beats[:-1]


def wait(condition):
    loop, timer = QEventLoop(), QTimer()
    timer.timeout.connect(lambda: condition() and loop.quit())
    timer.start(5)
    loop.exec()


def open_video(window, path):
    window.open_sources([str(path)])
    wait(lambda: window.watch.tile and window.watch.tile.view.moment.counts)
    return window.watch.tile


def play(window, path):
    pulse = Pulse()
    feed, view, _ = open_video(window, path)
    pulse.report("opening")
    shown, first = {}, view.moment.frame
    view.shown.connect(lambda: shown.update({view.moment.frame.index: view.moment.counts}))
    began, used = time.monotonic(), time.process_time()
    wait(lambda: not feed.player.playing and view.moment is feed.moment)
    seconds, frames = time.monotonic() - began, len(feed.player.reel.times) - 1 - first.index
    cores = (time.process_time() - used) / seconds
    print(f"  {feed.player.length - first.time:.1f} s played in {seconds:.1f} s, on {cores:.2f} cores")
    print(f"  {sum(map(bool, shown.values()))} of {frames} frames shown with overlays")
    pulse.report("playing")


def seek(window, path):
    """The first seeks meet an analysis that is still running."""
    source = open_source(str(path), window.config.capture)
    frames = [(frame.time, zlib.crc32(np.ascontiguousarray(frame.grey))) for frame in source.frames()]
    feed, view, _ = open_video(window, path)
    feed.player.pause()
    pulse, delays, exact = Pulse(), [], 0
    for goal, digest in random.Random(0).sample(frames, SEEKS):
        began = np.array([time.monotonic(), time.process_time()])
        feed.player.seek(goal)
        wait(lambda goal=goal: abs(view.moment.frame.time - goal) < 1e-6)
        view.repaint()
        delays.append(1000 * ([time.monotonic(), time.process_time()] - began))
        exact += zlib.crc32(np.ascontiguousarray(view.moment.frame.grey)) == digest
    median, longest = np.median(delays, axis=0), np.max(delays, axis=0)
    print(f"  {path.name}: {exact} of {SEEKS} exact; median {median[0]:.0f} ms, longest {longest[0]:.0f} ms", end="")
    print(f" ({median[1]:.0f} and {longest[1]:.0f} ms of processor time)")
    pulse.report("seeking")


def main(folder, video):
    paths = list(encode(folder, video))
    config = Config.parse({"log": {"db": folder / "a.db"}, **demo.LAYOUT})
    window = Window(config, Memory(folder / "window.ini"))
    with responsive(window):
        window.resize(1920, 1080)
        window.show()
        wait(lambda: window.windowHandle().isExposed())
        print(f"play (load average {os.getloadavg()[0]:.1f}):")
        play(window, paths[0])
        print("seek:")
        for path in paths:
            seek(window, path)
        window.finish()


if __name__ == "__main__":
    with TemporaryDirectory() as name, virtual_display("1920x1080") as display:
        os.environ.update(display)
        application = make_application()
        main(Path(name), sys.argv[1] if sys.argv[1:] else None)
        sys.stdout.flush()
        del application
