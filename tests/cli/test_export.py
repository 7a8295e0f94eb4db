import json
import os
import shutil
import stat

import av
import cv2
import pytest

from surveil.export.sheet import GAP, SIDE
from surveil.log.review import dismiss
from tests.scanning.footage import remux, scan


def faces(surveil, video):
    lines = surveil("detect", video, "--threads", 1).out.splitlines()
    return sum(len(json.loads(line)["faces"]) for line in lines), len(lines)


def test_no_face_is_left_in_a_blurred_video(surveil, walker_video, tmp_path):
    video = remux(walker_video, tmp_path / "a.mp4", creation_time="2026-03-14T09:00:00Z", location="+52.5+013.4/")
    assert surveil("export", video, "b.mp4", "--blur", "--from", "0:01", "--to", 3).status == 0
    assert faces(surveil, video)[0] > 100 and faces(surveil, "b.mp4") == (0, 30)
    with av.open("b.mp4") as written:
        assert written.streams.video[0].codec_context.name == "h264" and "location" not in written.metadata
        assert written.metadata["creation_time"].startswith("2026-03-14T09:00:01")
    assert not stat.S_IMODE(os.stat("b.mp4").st_mode) & 0o077  # noqa: PTH116


def test_contact_sheets_and_a_clip(surveil, video, walker_video, tmp_path):
    scan(tmp_path / "surveil.db", video)
    assert "2 visit(s)" in surveil("export", "log.png").err
    cards = cv2.imread("log.png")[40:170, GAP:]
    assert [cards[:, n * (SIDE + GAP) :][:, :SIDE].min() < 60 for n in range(3)] == [True, True, False]
    assert "0 visit(s)" in surveil("export", "none.jpg", "--to", "2001-01-01").err
    assert "1 visit(s)" in surveil("export", walker_video, "walker.jpg").err
    assert surveil("export", "--visit", 2, "two.mp4").status == 0
    dismiss(tmp_path / "surveil.db", [1])
    assert "Visit 1 was dismissed" in surveil("export", "--visit", 1, "one.mp4").err
    assert "has no visit 3" in surveil("export", "--visit", 3, "three.mp4").err


@pytest.mark.parametrize("command", ["scan", "run"])
def test_a_visit_is_not_cut_from_another_video_that_has_taken_its_name(surveil, walker_video, video, tmp_path, command):
    path = shutil.copy(walker_video, tmp_path / "a.mp4")
    assert surveil(command, "a.mp4", "--threads", 1, *["--headless"] * (command == "run")).status == 0
    with path.open("ab") as file:
        file.write(b"\0\0\0\x08free")  # its recorder goes on
    assert surveil("export", "--visit", 1, "one.mp4").status == 0
    path.write_bytes(video.read_bytes().ljust(path.stat().st_size, b"\0"))
    done = surveil("export", "--visit", 1, "two.mp4")
    assert done.status == 1 and "its video is no longer at" in done.err


def test_an_input_is_never_overwritten_and_another_file_only_by_force(surveil, video, tmp_path):
    before = shutil.copy(video, tmp_path / "a.mp4").read_bytes()
    scan(tmp_path / "surveil.db", tmp_path / "a.mp4")
    (tmp_path / "link.mp4").symlink_to("a.mp4")
    for arguments in ("a.mp4", "a.mp4"), ("a.mp4", "link.mp4"), ("--visit", 1, "a.mp4"):
        done = surveil("export", *arguments, "--force")
        assert done.status == 2 and "never overwritten" in done.err
    assert "--force replaces it" in surveil("export", video, "a.mp4").err
    assert (tmp_path / "a.mp4").read_bytes() == before
    assert surveil("export", video, "a.mp4", "--no-overlays", "--force").status == 0
    assert (tmp_path / "a.mp4").read_bytes() != before


@pytest.mark.parametrize(
    "arguments, status, words",
    [
        (["VIDEO", "b.gif"], 2, "must end in"),
        (["b.mp4"], 2, "give VIDEO and OUT"),
        (["VIDEO", "b.jpg", "--blur"], 2, "do not apply"),
        (["VIDEO", "b.mp4", "--from", "soon"], 2, "not a position"),
        (["VIDEO", "b.mp4", "--from", "3", "--to", "2"], 2, "ends before it begins"),
        (["VIDEO", "b.mp4", "--from", "99"], 1, "it ends before 99 s"),
        (["VIDEO", "nowhere/b.mp4"], 1, "nowhere/b.mp4: No such file"),
        (["gone.mp4", "b.mp4"], 1, "gone.mp4: No such file"),
        (["b.jpg"], 1, "there is no such log"),
    ],
)
def test_a_mistake_gets_one_line_and_no_file(surveil, video, tmp_path, arguments, status, words):
    done = surveil("export", *(video if word == "VIDEO" else word for word in arguments))
    assert done.status == status and words in done.err and done.err.count("\n") == 1
    assert not list(tmp_path.iterdir())
