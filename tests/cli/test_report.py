import csv
import json
from contextlib import closing
from datetime import datetime
from pathlib import Path

import pytest

from surveil.log.recorder import Recorder
from surveil.log.settings import LogSettings
from tests.scenes import LINE, TWO_VISITS, monitor_for, play

NAME = "=<script>'; DROP TABLE visits--"
LAYOUT = {"lines": [LINE], "zones": [{"name": "till", "points": [[0, 0], [0.5, 0], [0.5, 1], [0, 1]]}]}
BERLIN = "CET-1CEST,M3.5.0,M10.5.0/3"


def record(*starts, name="door"):
    """Two visits in 4.4 s of uptime from each start."""
    with closing(Recorder(Path("surveil.db"), LogSettings(min_free_megabytes=0))) as recorder:
        for start in starts:
            monitor = monitor_for(LAYOUT, recorder.next_person, name)
            for result in play(TWO_VISITS, 4.5, 10, monitor=monitor, epoch=datetime.fromisoformat(start).timestamp()):
                recorder.write(result)


def test_an_outage_is_not_a_quiet_hour(surveil, timezone):
    timezone("IST-5:30")
    record("2025-03-14 09:59:58", "2025-03-14 12:10")
    report = json.loads(surveil("report", "--json").out)
    assert [(row["start"][11:16], row["visits"]) for row in report["counts"]] == [
        ("09:00", 1),
        ("10:00", 1),
        ("11:00", None),
        ("12:00", 2),
    ]
    assert [row["uptime"] for row in report["counts"]] == pytest.approx([2 / 3600, 2.4 / 3600, 0, 4.4 / 3600], abs=1e-4)
    assert [(outage["seconds"], outage["reason"]) for outage in report["outages"]] == [(7797.6, "not running")]
    assert report["visits"][0]["first_seen"] == "2025-03-14T09:59:58.500+05:30"
    assert report["totals"][0]["lines"] == {"door": {"in": 2, "out": 2}} and len(report["crossings"]) == 4
    assert report["totals"][0]["zones"] == {"till": {"visits": 2, "seconds": 3.0}}
    assert ["2025-03-14", "11:00", "0%", *"-----"] in [line.split() for line in surveil("report").out.splitlines()]


def test_the_day_the_clocks_go_back_has_25_hours(surveil, timezone):
    timezone(BERLIN)
    record("2025-10-26 02:30+02:00", "2025-10-26 02:30+01:00", "2025-10-26 23:30", "2025-10-27 00:30")
    day = "report", "--json", "--from", "2025-10-26", "--to", "2025-10-26"
    hours = json.loads(surveil(*day).out)["counts"]
    assert len(hours) == 25 and [hour["visits"] for hour in hours[1:5]] == [None, 2, 2, None]
    assert [row["visits"] for row in json.loads(surveil("report", "--json", "--by", "day").out)["counts"]] == [6, 2]


def test_names_stay_text_in_every_format(surveil):
    record("2025-03-14 09:00", name=NAME)
    record("2025-03-14 09:00")
    assert surveil("report", "--source", NAME, "--html", "a.html", "--csv", "a.csv").status == 0
    html = Path("a.html").read_text()
    assert "<script>" not in html and "&lt;script&gt;" in html and html.count("data:image/jpeg") == 2
    rows = list(csv.DictReader(Path("a.csv").read_text().splitlines()))
    assert [(row["source"], row["till seconds"]) for row in rows] == [(f"'{NAME}", "1.5"), (f"'{NAME}", "")]
    counts = list(csv.DictReader(surveil("report", "--csv", "--by", "day").out.splitlines()))
    assert [(row["visits"], row["door in"]) for row in counts] == [("2", "1")] * 2
    assert len(surveil("report", "--visits").out.splitlines()) == 5


@pytest.mark.parametrize("options", [[], ["--json"], ["--csv"], ["--html"], ["--visits"]])
def test_an_empty_log_and_an_empty_range(surveil, options):
    record()
    assert surveil("report", *options).out
    record("2025-03-14 09:00")
    for outside in ["--from", "2025-06-01"], ["--to", "2020-01-01"]:
        done = surveil("report", *outside, *options)
        assert done.status == 0 and "2025-03-14" not in done.out


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        (["--db", "gone.db"], 1, "no such log"),
        (["--from", "01/02/2026"], 2, "is not like 2026-03-14"),
        (["--from", "today", "--to", "yesterday"], 2, "ends before it begins"),
        (["--from", "1980-01-01", "--by", "hour"], 2, "narrow it"),
        (["--source", "back"], 2, "it has: door"),
        (["--json", "--csv"], 2, "only one"),
        (["--json", "surveil.db"], 2, "would overwrite"),
        (["--html", "no/folder.html"], 1, "No such file"),
    ],
)
def test_mistakes(surveil, options, status, message):
    record("2025-03-14 09:00")
    done = surveil("report", *options)
    assert (done.status, done.err.count("\n")) == (status, 1) and message in done.err


def test_a_long_gap_takes_two_rows_of_the_table(surveil):
    record("2018-04-27 09:00", "2025-03-14 09:00")
    days = [line.split()[0] for line in surveil("report").out.splitlines() if line.startswith("20")]
    assert days == ["2018-04-27", "2018-04-28", "2025-03-13", "2025-03-14"]
    assert "2020-01-01: no video" in surveil("report", "--html").out
