"""What `surveil bench` does not measure. From the checkout: python -m benchmarks.speed delay|streams VIDEO

`streams` needs mediamtx and ffmpeg.
"""

import json
import subprocess
import sys
import threading
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import surveil
from surveil.boxes import f_overlap
from surveil.config import Config
from tests.servers import RtspCamera

STREAMS, FPS, SECONDS = 8, 15, 45


def delay(video, folder):
    """From each visit's first detection by full scans until scheduled scans report a face in its place."""
    visits = {}
    for result in surveil.watch(video, config=Config.parse({"tracker": {"full_scan": True}})):
        for person, sighting in result.sightings:
            visits.setdefault(person, []).append(sighting)
    found = [result.faces.boxes for result in surveil.watch(video)]
    delays = []
    for sightings in visits.values():
        times = (one.time for one in sightings if (f_overlap(np.array([one.box]), found[one.frame]) > 0.5).any())
        delays.append(1000 * (next(times, np.inf) - sightings[0].time))
    print(f"{len(delays)} visits: median {np.median(delays):.0f} ms, worst {max(delays):.0f} ms")


def streams(video, folder):
    """Frames dropped when one process watches eight RTSP streams, with the server on the same machine."""
    encoding = "-r", str(FPS), "-an", "-preset", "veryfast", "-b:v", "1500k", "-bf", "0", "-g", "30"
    subprocess.run(["ffmpeg", "-v", "error", "-i", video, *encoding, folder / "a.mp4"], check=True)
    camera = RtspCamera(folder)
    sources = [{"address": camera.url(), "name": f"camera {number}"} for number in range(STREAMS)]
    (folder / "a.yaml").write_text(json.dumps({"sources": sources, "log": {"db": str(folder / "a.db")}}))
    command = sys.executable, "-m", "surveil", "run", "--config", folder / "a.yaml", "--headless", "--jsonl", "-"
    try:
        camera.start(folder / "a.mp4")
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
            first = process.stdout.readline()
            threading.Timer(SECONDS, process.terminate).start()
            lines = [json.loads(line) for line in (first, *process.stdout)]
    finally:
        camera.kill()
    last = {line["name"]: line for line in lines}
    dropped, lags = sum(line["dropped"] for line in last.values()), [1000 * line["lag"] for line in lines]
    total = len(lines) + dropped
    print(f"{len(last)} streams at {total / len(last) / SECONDS:.1f} frames a second:", end=" ")
    print(f"{dropped} of {total} frames dropped ({dropped / total:.2%});", end=" ")
    print(f"lag: median {np.median(lags):.0f} ms, worst {max(lags):.0f} ms")


if __name__ == "__main__":
    with TemporaryDirectory() as name:
        {"delay": delay, "streams": streams}[sys.argv[1]](sys.argv[2], Path(name))
