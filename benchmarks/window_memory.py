"""The window's peak memory. From the checkout, on Linux with Xvfb and xdotool:

    python -m benchmarks.window_memory SOURCE [SECONDS]

It runs `surveil run SOURCE` on a screen of 1920x1080, fills that, lets it play, and then presses the keys that seek.
"""

import os
import random
import re
import signal
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.servers import virtual_display

JUMPS = "Home", "End", "shift+Left", "shift+Right", "n", "p"


def press(*keys, pause):
    subprocess.run(["xdotool", "key", "--delay", str(pause), *keys], check=True)


def report(process, doing):
    sizes = dict(re.findall(r"(Vm\w+):\s+(\d+) kB", Path(f"/proc/{process.pid}/status").read_text()))
    print(
        f"{doing}: {int(sizes['VmRSS']) * 1024e-6:.0f} MB, at most {int(sizes['VmHWM']) * 1024e-6:.0f} MB", flush=True
    )


def main(folder, source, seconds=30):
    command = sys.executable, "-m", "surveil", "run", source, "--db", folder / "a.db"
    with subprocess.Popen(command) as process:
        try:
            find = "search", "--sync", "--onlyvisible", "--name", "^surveil"
            fill = "windowmove", "0", "0", "windowsize", "1920", "1080", "windowfocus"
            subprocess.run(["xdotool", *find, *fill], check=True, timeout=60)
            time.sleep(float(seconds))
            report(process, "playing")
            press(*random.Random(0).choices(JUMPS, k=30), pause=300)
            report(process, "seeking")
            press("End", *["Left"] * 100, pause=80)
            report(process, "stepping back")
        finally:
            process.send_signal(signal.SIGTERM)


if __name__ == "__main__":
    with TemporaryDirectory() as name, virtual_display("1920x1080") as display:
        os.environ.update(display, XDG_CONFIG_HOME=name)
        main(Path(name), *sys.argv[1:])
