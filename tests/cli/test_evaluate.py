import json
import runpy
from pathlib import Path

import cv2
import numpy as np
import pytest

from surveil import demo

FACE = [10, 10, 40, 40]


def labelled_set(name, pictures, box=FACE):
    """One face in each picture."""
    Path(name).mkdir()
    for number, picture in enumerate(pictures):
        cv2.imwrite(f"{name}/{name}{number}.png", picture)
    coco = {
        "images": [{"id": n, "file_name": f"{name}{n}.png"} for n in range(len(pictures))],
        "annotations": [
            {"image_id": n, "bbox": box, "attributes": {"../$\\x$": f"$\\bad{n % 2}$"}} for n in range(len(pictures))
        ],
    }
    Path(name, "annotations.json").write_text(json.dumps(coco))


def save(path, *records):
    Path(path).write_text("".join(json.dumps(record) + "\n" for record in records))


def line(source, true, false):
    return {"source": source, "faces": [{"box": FACE, "score": true}, {"box": [60, 60, 30, 30], "score": false}]}


def results(done, name):
    assert done.status == 0, done.err
    return json.loads(done.out)["sets"][name]["detectors"]


@pytest.fixture
def saved(surveil):
    for name in "ab":
        labelled_set(name, [np.zeros((100, 100), np.uint8)] * 2)
    lines = line("a0.png", 0.9, 0.8), line("x/a1.png", 0.7, 0.6), line("b0.png", 0.65, 0.99), line("b1.png", 0.5, 0.1)
    save("peer.jsonl", *lines)
    return lambda *more: surveil("evaluate", "a", "b", "--detections", "peer.jsonl", *more)


def test_the_first_set_fixes_the_threshold(saved):
    def figures(*options):
        done = saved("--json", *options)
        return [(one["recall"], one["false_positives"]) for one in (results(done, name)["peer"] for name in "ab")]

    assert figures() == [(50, 0), (0, 1)]
    assert figures("--false-per-image", "0.5") == [(100, 1), (50, 1)]
    assert figures("--min-score", "0.5") == [(100, 2), (100, 1)]


def test_users_names_stay_text_in_plots_and_file_names(saved):
    done = saved("--out", "out")
    assert done.status == 0 and "| $\\bad0$ |     1 | 100.0 |" in done.out
    names = {"froc.png", "by-width.png", "by-x.png", "mistakes-peer.png"}
    assert {path.name for path in Path("out/a").iterdir()} == names
    assert json.loads(Path("out/results.json").read_text())["sets"]["a"]["faces"] == 2


@pytest.mark.parametrize(
    ("options", "status", "cause"),
    [
        (["--min-score", "0.5", "--false-per-image", "1"], 2, "not both"),
        (["--overlap", "nan"], 2, "--overlap"),
        (["--by", "age"], 2, "no 'age'"),
        (["--class", "cat"], 2, "no 'cat'"),
        (["--video", "x.mp4"], 2, "MOTChallenge"),
        (["--ignore-below", "41"], 1, "all are ignored"),
        (["--detections", "a/annotations.json"], 1, "annotations.json, line 1: expected a source"),
        (["--model", "absent.npz"], 1, "no such model"),
    ],
)
def test_bad_input_gets_one_line(saved, options, status, cause):
    done = saved(*options)
    assert (done.status, done.err.count("\n")) == (status, 1) and cause in done.err


def test_pictures_of_one_name_are_told_apart_by_their_folders(surveil):
    for folder in "set/x", "set/y":
        Path(folder).mkdir(parents=True)
        cv2.imwrite(f"{folder}/1.png", np.zeros((100, 100), np.uint8))
    Path("set/x/1.txt").write_text("0 0.3 0.3 0.4 0.4")
    Path("set/y/1.txt").write_text("0 0.75 0.75 0.3 0.3")
    save("peer.jsonl", line("/old/set/y/1.png", 0.1, 0.9), line("/old/set/x/1.png", 0.9, 0.1))
    assert results(surveil("evaluate", "set", "--detections", "peer.jsonl", "--json"), "set")["peer"]["recall"] == 100
    save("peer.jsonl", line("/old/set/x/1.png", 0.9, 0.95))
    done = surveil("evaluate", "set", "--detections", "peer.jsonl", "--json", "--min-score", "0")
    assert results(done, "set")["peer"]["recall"] == 50 and "no line for 1 of the 2" in done.err


def test_modes_share_a_plot_and_removing_levels_extends_it(surveil):
    labelled_set("room", [demo.draw(0)], [125, 80, 50, 62])
    options = "evaluate", "room", "--json", "--no-verify", "--mode", "upright"
    plain = results(surveil(*options, "--mode", "full", "--out", "out"), "room")
    longer = results(surveil(*options, "--remove-levels", "99"), "room")["default"]["curve"]["false_positives"]
    assert {name: one["recall_at"]["1"] for name, one in plain.items()} == {"default upright": 100, "default full": 100}
    assert longer[-1] >= 10 and set(longer) >= set(plain["default upright"]["curve"]["false_positives"])
    assert plain["default upright"]["windows"] > 10_000 and cv2.imread("out/room/roc.png").std() > 0


def test_a_sequence_scores_as_the_output_of_run_does_and_writes_no_log(surveil, walker_video):
    Path("run.jsonl").write_text(surveil("run", walker_video, "--headless", "--no-log", "--jsonl", "-").out)
    rows = [
        f"{record['frame'] + 1},{4 + (record['frame'] >= 45)},{','.join(map(str, face['box']))},1,1,1\n"
        for record in map(json.loads, Path("run.jsonl").read_text().splitlines())
        for face in record["faces"]
        if face["person"]
    ]
    Path("gt.txt").write_text("".join(rows))
    Path("c.yaml").write_text("log: {db: visits.db}")
    options = "--video", walker_video, "--model", "default", "--detections", "run.jsonl", "--config", "c.yaml"
    found = results(surveil("evaluate", "gt.txt", *options, "--json", "--min-score", "0"), Path.cwd().name)
    people = found["run"]["by"]["person"]
    idf1 = 100 * max(one["faces"] for one in people.values()) / len(rows)
    assert found["run"]["tracking"] == pytest.approx({"idf1": idf1, "recall": 100, "people": 2, "counted": 1})
    as_run = results(surveil("evaluate", "gt.txt", *options, "--json"), Path.cwd().name)
    assert as_run["default"]["tracking"] == pytest.approx(found["run"]["tracking"], abs=0.5)
    assert list(people) == ["4", "5"] and not list(Path().glob("*.db"))


def test_a_motchallenge_folder(surveil):
    for folder in "seq/gt", "seq/img1":
        Path(folder).mkdir(parents=True)
    for number in 1, 2:
        cv2.imwrite(f"seq/img1/00000{number}.jpg", demo.draw(0))
    Path("seq/seqinfo.ini").write_text("[Sequence]\nframeRate=10\n")
    Path("seq/gt/gt.txt").write_text("1,1,125,80,50,62,1,1,1\n2,1,125,80,50,62,1,1,1\n")
    assert results(surveil("evaluate", "seq", "--json"), "seq")["default"]["by"]["person"]["1"]["recall"] == 100
    Path("seq/gt/gt.txt").write_text("3,1,125,80,50,62,1,1,1\n")
    assert "labels frame 3, but seq/img1 has 2" in surveil("evaluate", "seq").err


def test_it_agrees_with_the_reference_scorer(surveil, shared):
    reference, root = runpy.run_path(str(shared / "tools" / "score.py")), shared / "data" / "eval"
    folder, truth = reference["load_truth"](root, "masks")
    lines = surveil("detect", folder, "--min-score", "0").out.splitlines()
    false = reference["match"](list(map(json.loads, lines)), truth)
    faces = [face for group in truth.values() for face in group if not face["iscrowd"]]
    expected = reference["recall"](faces, false[40] if len(false) > 40 else -1)
    assert results(surveil("evaluate", root / "masks", "--json"), "masks")["default"]["recall"] == pytest.approx(
        expected, abs=0.5
    )
