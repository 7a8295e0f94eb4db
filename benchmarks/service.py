"""How surveil holds up as a service. From the checkout, on Linux: python -m benchmarks.service [NAME...]

`memory` and `lag` use the tests' stand-in detector, so that they measure the application alone.
`recovery`, `lag` and `kill` need mediamtx and ffmpeg.
"""

import json
import random
import signal
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.logs import write_log
from surveil import demo
from tests.scenes import LINE, session_for, write_video
from tests.servers import RtspCamera, running, wait_for

SURVEIL = sys.executable, "-m", "surveil"


def memory(folder, camera):
    """Resident memory over 200,000 frames, with a line, pictures and clips."""
    loop = "ffmpeg", "-v", "error", "-stream_loop", "1818", "-i", write_video(folder / "a.mp4"), "-c", "copy"
    subprocess.run([*loop, folder / "long.ts"], check=True)
    session = session_for(folder / "long.ts", lines=[LINE], log={"db": folder / "a.db", "clips": True})
    for result in session.results():
        if result.frame and result.frame.index % 40_000 == 0:
            pages = int(Path("/proc/self/statm").read_text().split()[1])
            print(f"frame {result.frame.index}: {pages * 4096 / 1e6:.0f} MB, {result.counts.total} visits")


def report(folder, camera):
    """Whole-process time of reports on a million visits and crossings in 100 days."""
    write_log(folder / "a.db", 1_000_000)
    day = "--from 2026-02-01 --to 2026-02-01"
    for options in day, f"{day} --json", f"{day} --csv", f"{day} --html", "--by day":
        began = time.monotonic()
        command = [*SURVEIL, "report", "--db", folder / "a.db", *options.split()]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        print(f"{options}: {time.monotonic() - began:.2f} s")


def lag(folder, camera):
    """From a frame's decoding to its result, on a stream of 60 frames a second that the detector cannot match."""
    camera.start(write_video(folder / "a.mp4", fps=60))
    for threads, seconds in (1, 0.05), (2, 0.1), (1, 0.15):
        session = session_for(camera.url(), delay=lambda s=seconds: s, detector={"threads": threads})
        with running(session) as results:
            time.sleep(8)
        lags = [1000 * result.lag for result in results if result.frame]
        print(f"{threads} thread(s), {seconds} s a scan: median {np.median(lags):.0f} ms, worst {max(lags):.0f} ms")


def recovery(folder, camera):
    """From the server's return, after 12 s away, to the first frame."""
    camera.start(video := write_video(folder / "a.mp4"))
    larger = write_video(folder / "b.mp4", shape=(480, 640))

    def thaw():
        camera.processes[0].send_signal(signal.SIGCONT)

    outages = {
        "frozen": (lambda: camera.processes[0].send_signal(signal.SIGSTOP), thaw),
        "killed": (camera.kill, lambda: camera.start(video)),
        "restarted larger": (camera.kill, lambda: camera.start(larger)),
    }
    with running(session_for(camera.url())) as results:
        wait_for(lambda: results and results[-1].frame)
        for name, (leave, come_back) in outages.items():
            leave()
            time.sleep(12)
            began = time.monotonic()
            come_back()
            wait_for(lambda: results[-1].frame)
            print(f"{name}: {time.monotonic() - began:.1f} s")


def kill(folder, camera):
    """Twenty runs on one log, each killed at a random moment, against the JSON Lines that they had printed."""
    demo.write_video(folder / "a.mp4")
    camera.start(folder / "a.mp4")
    rng, numbers, worst = random.Random(0), [], 0.0
    for _ in range(20):
        command = [*SURVEIL, "run", camera.url(), "--headless", "--db", folder / "a.db", "--jsonl", "-"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
            threading.Timer(rng.uniform(0.5, 7), process.kill).start()
            lines = [json.loads(line) for line in process.stdout]
        numbers += {face["person"] for line in lines for face in line["faces"]} - {None}
        if lines:
            with closing(sqlite3.connect(folder / "a.db")) as db:
                assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
                [saved] = db.execute("SELECT coalesce(max(stop), 0) FROM uptime").fetchone()
            worst = max(worst, lines[-1]["utc"] - max(saved, lines[0]["utc"]))
    print(f"at most {worst:.2f} s lost; {len(numbers) - len(set(numbers))} of {len(numbers)} numbers reused")


if __name__ == "__main__":
    benchmarks = {function.__name__: function for function in (memory, report, lag, recovery, kill)}
    for name in sys.argv[1:] or benchmarks:
        print(f"{name}: {benchmarks[name].__doc__}")
        with TemporaryDirectory() as folder:
            camera = RtspCamera(Path(folder))
            try:
                benchmarks[name](Path(folder), camera)
            finally:
                camera.kill()
