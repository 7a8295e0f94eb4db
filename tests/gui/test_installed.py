"""The installed command in a real window, at twice the usual density, worked by real keys and a real pointer."""

import os
import subprocess
import sysconfig
from pathlib import Path

from surveil.config import load_config
from surveil.log.report import Report
from tests.servers import program, virtual_display, wait_for


def test_a_line_is_drawn_counted_and_saved(walker_video, tmp_path):
    xdotool, command = program("xdotool"), Path(sysconfig.get_path("scripts"), "surveil")
    (settings := tmp_path / "shop.yaml").write_text("# The shop\ndetector: {min_face: 30}\n")

    def crossings():
        with Report(tmp_path / "surveil.db") as report:
            return [(row["line"], row["direction"]) for row in report.crossings()]

    with virtual_display("2560x1440") as display:
        environment = os.environ | display | {"QT_SCALE_FACTOR": "2", "XDG_CONFIG_HOME": str(tmp_path)}

        def do(words):
            return subprocess.run([xdotool, *words.split()], env=environment, capture_output=True, text=True).stdout

        arguments = [command, "run", walker_video, "--config", settings, "--jsonl", "-"]
        with subprocess.Popen(arguments, cwd=tmp_path, env=environment, stdout=subprocess.PIPE, text=True) as process:
            try:
                assert any('"frame": 74' in line for line in process.stdout)
                window = wait_for(lambda: do("search --onlyvisible --name ^surveil").split())[0]
                do(f"mousemove 600 400 windowfocus --sync {window}")

                def draw():  # a busy machine may not have shown the picture yet; the title's star says that it took
                    do("key Escape key l mousemove 600 400 mousedown 1 mousemove 1500 400 mouseup 1 sleep 1")
                    return "*" in do(f"getwindowname {window}")

                wait_for(draw)
                assert any('"frame": 74' in line for line in process.stdout)
                do("key ctrl+s")
                wait_for(lambda: "*" not in do(f"getwindowname {window}"))
                do("key ctrl+q")
                process.stdout.read()
                assert process.wait() == 0
            finally:
                process.kill()
    assert ("line 1", "in") in crossings() and (tmp_path / "surveil" / "window.ini").is_file()
    assert settings.read_text().startswith("# The shop\n") and load_config(settings).sources[0].lines
