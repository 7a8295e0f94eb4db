import subprocess
import sys

import cv2
import pytest

from surveil.cli import COMMANDS
from tests.scenes import picture


def imported_by(code):
    code += "; import sys; print(*sys.modules, file=sys.stderr)"
    return set(subprocess.run([sys.executable, "-c", code], check=True, capture_output=True, text=True).stderr.split())


def test_help_imports_nothing_heavy():
    assert not {"numpy", "numba", "pydantic"} & imported_by("from surveil.cli import main; main(['--help'])")


def test_a_photo_and_a_headless_run_import_only_what_they_need(tmp_path):
    cv2.imwrite(photo := str(tmp_path / "a.png"), picture([]))
    command = "from surveil.cli import main; assert not main({})".format
    assert not {"av", "PyQt6", "rich", "scipy.optimize"} & imported_by(command(["detect", photo]))
    assert not {"PyQt6", "surveil.training"} & imported_by(command(["run", photo, "--headless", "--no-log"]))
    cached = imported_by(command(["run", photo, "--headless", "--no-log"]))
    assert not {"scipy.optimize", "numba", "yaml"} & cached


@pytest.mark.parametrize(("ending", "status"), [("3", 3), ("1 / 0", 1), ("sys.exit(4)", 4)])
def test_the_process_ends_after_its_threads_and_exit_handlers_with_all_its_output(ending, status):
    code = f"""
import atexit, sys, threading, surveil.cli, surveil.__main__
def main():
    print("a", end="")
    threading.Timer(0.05, print, "b", dict(end="")).start()
    atexit.register(print, "c", end="")
    return {ending}
surveil.cli.main = main
sys.exit(surveil.__main__.run())
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (status, "abc")


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_has_help(surveil, command):
    done = surveil(command, "--help")
    assert done.status == 0 and f"Usage: surveil {command}" in done.out and command in surveil("--help").out


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("dtect", 2, "No such command"),
        ("detect", 2, "Missing argument"),
        ("detect a.jpg --min-score 2", 2, "--min-score: "),
        ("detect a.jpg --config gone.yaml", 2, "gone.yaml: No such file"),
        ("run --headless", 2, "no source"),
        ("run gone.mp4 --headless", 1, "gone.mp4: No such file"),
        ("run rtsp:/me:hunter2@127.0.0.1 --headless", 1, "No such file"),
        ("report rtsp://me:hunter2@127.0.0.1", 2, "unexpected extra argument"),
    ],
)
def test_a_mistake_gets_one_line(surveil, tmp_path, arguments, status, message):
    done = surveil(*arguments.split())
    assert (done.status, done.out, done.err.count("\n")) == (status, "", 1)
    assert message in done.err and "hunter2" not in done.err and not list(tmp_path.iterdir())
