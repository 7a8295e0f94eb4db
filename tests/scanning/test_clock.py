import os
from pathlib import Path

import pytest

from surveil.errors import InputError
from surveil.scanning.clock import camera_name, find_start
from tests.scanning.footage import NINE


@pytest.mark.parametrize(
    "name, tags, origin, hours",
    [
        ("ch01_20260314100000_20260314110000", {"creation_time": "2026-04-01T00:00:00Z"}, "name", 0),
        ("2026-03-14 10.00.00", {}, "name", 0),
        ("192.168.1.64_01_20260314100000123", {}, "name", 0),
        ("20260314T090000Z", {}, "name", 0),
        ("door", {"creation_time": "2026-03-14T09:00:00.000000Z"}, "metadata", 0),
        ("door", {"com.apple.quicktime.creationdate": "2026-03-14T12:00:00+0200"}, "metadata", 1),
        ("20261399999999", {"creation_time": "1970-01-01T00:00:00Z", "date": "2026"}, "modified", 5),
    ],
)
def test_the_first_clock_that_can_tell(tmp_path, timezone, name, tags, origin, hours):
    timezone("Europe/Berlin")
    (path := tmp_path / f"{name}.mp4").touch()
    os.utime(path, (0, NINE + 5 * 3600 + 60))
    assert find_start(path, tags, 60) == (NINE + hours * 3600, origin)


def test_a_chosen_clock_must_be_able_to_tell(tmp_path):
    (path := tmp_path / "20260314T100000Z.mp4").touch()
    assert find_start(path, {"creation_time": "2026-03-14T09:00:00Z"}, 1, "metadata").epoch == NINE
    with pytest.raises(InputError, match="its metadata holds no date"):
        find_start(path, {}, 1, "metadata")


@pytest.mark.parametrize("utc", ["2026-10-25T00:30:00Z", "2026-10-25T01:30:00Z"])
def test_the_hour_that_comes_twice(tmp_path, timezone, utc):
    timezone("Europe/Berlin")
    (path := tmp_path / "20261025_023000.mp4").touch()
    tags = {"creation_time": utc}
    assert find_start(path, tags, 1) == (find_start(path, tags, 1, "metadata").epoch, "name")


@pytest.mark.parametrize(
    "path, name",
    [
        ("/nvr/ch01_20260314090000_20260314100000.mp4", "nvr/ch01"),
        ("/nvr/20260314090000_02.mp4", "nvr/02"),
        ("/door/0007.ts", "door"),
        ("/clips/part-12.mp4", "clips/part"),
        ("/clips/cam2.mp4", "clips/cam2"),
        ("/door/2026-03-14/09/15.30.mp4", "door"),
        ("/cameras/2/001.mp4", "2"),
        ("/7.mp4", "7.mp4"),
    ],
)
def test_files_of_one_camera_share_a_name(path, name):
    assert camera_name(Path(path)) == name
