"""Whether a window can be opened. This module does not import Qt."""

import logging
import os
import subprocess
import sys

log = logging.getLogger(__name__)

_ADVICE = "If a library is missing, see docs/window.md"
_TRIAL = """
import contextlib
with contextlib.suppress(ImportError):
    import resource
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
from PyQt6.QtWidgets import QApplication
QApplication([])
"""


def has_display() -> bool:
    """Qt aborts its process when a display or a library is missing, so another process tries first.

    If there should be a display, the cause of a failure is logged.
    """
    if sys.platform in ("darwin", "win32"):
        return True
    if not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))):
        return False
    try:
        trial = subprocess.run([sys.executable, "-P", "-c", _TRIAL], capture_output=True, timeout=20)
    except subprocess.TimeoutExpired:
        log.warning("The display does not answer")
        return False
    if trial.returncode:
        log.warning("Qt cannot start: %s", _cause(trial.stderr.decode(errors="replace")))
    return not trial.returncode


def _cause(complaints: str) -> str:
    lines = complaints.strip().splitlines() or ["it gives no reason"]
    if absent := next((line for line in lines if "could not connect to display" in line), None):
        return absent  # Qt goes on to blame a library, wrongly
    return f"{(lines[-1] if lines[0].startswith('Traceback') else lines[0]).rstrip('.')}. {_ADVICE}"
