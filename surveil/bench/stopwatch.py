"""A script: runs a command, and prints its processor seconds, elapsed seconds and peak megabytes as JSON.

A process begins with the peak memory of the one that started it, so this small one starts them.
"""

import json
import os
import subprocess
import sys
from time import perf_counter


def main(command: list[str]) -> int | str:
    began = perf_counter()
    try:
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
    except OSError as error:
        return f"{command[0]}: {error.strerror}"
    if not hasattr(os, "wait4"):  # Windows
        status = process.wait()
        print(json.dumps([None, perf_counter() - began, None]))
        return status
    _, status, usage = os.wait4(process.pid, 0)
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    print(json.dumps([usage.ru_utime + usage.ru_stime, perf_counter() - began, peak]))
    return os.waitstatus_to_exitcode(status)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
