"""The time and memory of whole programs: surveil, decoding alone, and the peers."""

import json
import logging
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

import cv2
import yaml

from surveil.bench import stopwatch
from surveil.bench.footage import Footage
from surveil.bench.timings import Comparison, Timing
from surveil.config import Config
from surveil.errors import SurveilError

log = logging.getLogger(__name__)

Command = Sequence[str | Path]
PLACEHOLDER = "{}"


def module(name: str) -> Command:
    return sys.executable, "-P", "-m", name  # -P: nothing in the working directory may pass for a module


def time_command(command: Command) -> Timing:
    """Includes the processes that it starts and waits for. Raises if it fails."""
    timed: Command = [sys.executable, "-I", "-S", stopwatch.__file__, *command]
    done = subprocess.run(timed, capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise SurveilError((done.stderr.strip() or f"it ended with status {done.returncode}").splitlines()[-1])
    return Timing(*json.loads(done.stdout))


class Processes:
    """Runs surveil with `config`'s detector, tracker and layout, logging into `folder` and publishing nothing.

    peers: commands, in which `PLACEHOLDER` stands for the video. `failed` names those that did.
    """

    def __init__(self, config: Config, cores: int, peers: Mapping[str, Command], repeats: int, folder: Path) -> None:
        self._cores, self._peers, self._repeats, self._folder = cores, peers, repeats, folder
        self.failed: set[str] = set()
        settings = config.model_dump(mode="json", include={"detector", "tracker", "zones", "lines", "masks"})
        for full_scan in False, True:
            settings["tracker"]["full_scan"] = full_scan
            self._settings(full_scan).write_text(yaml.safe_dump(settings))

    def compare_pipeline(self, footage: Footage) -> Comparison:
        video, commands = footage.path, {}
        for threads in sorted({1, self._cores}):
            for full_scan in False, True:
                name = f"surveil, {threads} thread{'s' * (threads > 1)}{', full scans' * full_scan}"
                commands[name] = self._run(video, threads, full_scan)
        commands["decoding alone"] = *module("surveil.bench.floor"), video
        commands["decoding to grey"] = *module("surveil.bench.floor"), video, "grey"
        for name, command in self._peers.items():
            commands[f"peer {name}"] = [str(word).replace(PLACEHOLDER, str(video)) for word in command]
        time_command(self._run(self._excerpt(footage), 1))  # compiles, if this is the first run
        return self._compare(f"Whole process on {footage.title}", commands)

    def compare_start_up(self, footage: Footage) -> Comparison:
        photo, surveil = self._excerpt(footage), module("surveil")
        commands = {
            "surveil run, one picture": self._run(photo, 1),
            "surveil detect, one picture": (*surveil, "detect", photo, "--config", self._settings(False)),
            "surveil --help": (*surveil, "--help"),
        }
        time_command(self._run(photo, 1))
        return self._compare("Start-up", commands)

    def _excerpt(self, footage: Footage) -> Path:
        photo = self._folder / "frame.jpg"
        photo.write_bytes(cv2.imencode(".jpg", footage.samples[len(footage.samples) // 2])[1].tobytes())
        return photo

    def _settings(self, full_scan: bool) -> Path:
        return self._folder / ("full.yaml" if full_scan else "scheduled.yaml")

    def _run(self, source: Path, threads: int, full_scan: bool = False) -> Command:
        files = "--config", self._settings(full_scan), "--db", self._folder / "log.db"
        return *module("surveil"), "run", source, "--headless", "--threads", str(threads), *files

    def _compare(self, title: str, commands: Mapping[str, Command]) -> Comparison:
        """The commands take turns. One that fails is reported and left out, unless it is the reference."""
        runs: dict[str, list[Timing]] = {name: [] for name in commands}
        for _ in range(self._repeats):
            for name in list(runs):
                try:
                    runs[name].append(time_command(commands[name]))
                except SurveilError as error:
                    if name == next(iter(commands)):
                        raise SurveilError(str(error).removeprefix("surveil: ")) from None
                    log.error("surveil: %s failed: %s", name, error)
                    self.failed.add(name)
                    del runs[name]
        return Comparison(title, "s", {name: Timing.typical(timings) for name, timings in runs.items()})
