"""Every format holds the same two pictures: `a` with one face, and `b` with none."""

import json
import re
from pathlib import Path

import cv2
import numpy as np
import pytest

from surveil.datasets import text
from surveil.datasets.formats import read_labels
from surveil.datasets.mot import is_mot, read_mot
from surveil.errors import InputError

BOX = [20, 10, 40, 60]  # in a picture of 200 by 100
VOC = """<annotation>
  <filename>{name}</filename>
  <object>
    <name>face</name>
    <difficult>0</difficult>
    <part><name>eye</name><bndbox><xmin>1</xmin><ymin>1</ymin><xmax>5</xmax><ymax>5</ymax></bndbox></part>
    <bndbox>
      <xmin>21</xmin><ymin>11.0</ymin>
      <xmax>60</xmax><ymax>70</ymax>
    </bndbox>
  </object>
</annotation>
"""
VOC_A, VOC_B = VOC.format(name="stale.jpg"), "<annotation/>"
YOLO = "0 0.2 0.4 0.2 0.6\n"
WIDER = "0--Parade/a.jpg\n1\n20 10 40 60 2 0 0 0 1 0 \n0--Parade/b.jpg\n0\n0 0 0 0 0 0 0 0 0 0 \n"
FDDB = "2002/a\n1\n30.0 20.0 1.570796 40.0 40.0  1\n2002/b\n0\n"


def coco(*annotations, prefix=""):
    images = [{"id": 1, "file_name": f"{prefix}a.jpg"}, {"id": 2, "file_name": f"{prefix}b.jpg"}]
    rows = ",\n".join(json.dumps({"image_id": 1} | one) for one in annotations or [{"bbox": BOX}])
    return f'{{"images": {json.dumps(images)},\n"annotations": [\n{rows}\n]}}'


# What to give, where the pictures are, and the label files.
LAYOUTS = {
    "coco beside": ("x.json", ".", {"x.json": coco()}),
    "coco folder": (".", "pics", {"annotations.json": coco(prefix="pics\\")}),
    "coco 2017": ("annotations/instances_val2017.json", "val2017", {"annotations/instances_val2017.json": coco()}),
    "coco cvat": (".", "images/default", {"annotations/instances_default.json": coco()}),
    "voc devkit": (".", "JPEGImages", {"Annotations/a.xml": VOC_A, "Annotations/b.xml": VOC_B}),
    "voc annotations": ("annotations", "images", {"annotations/a.xml": VOC_A, "annotations/b.xml": VOC_B}),
    "voc beside": (".", ".", {"1.xml": VOC.format(name="C:\\photos\\a.jpg"), "b.xml": VOC_B}),
    "voc image set": (
        "ImageSets/Main/val.txt",
        "JPEGImages",
        {
            "ImageSets/Main/val.txt": "a  1\nb\n",
            "Annotations/a.xml": VOC_A,
            "Annotations/b.xml": VOC_B,
            "Annotations/c.xml": "",
        },
    ),
    "yolo labels": ("labels/val", "images/val", {"labels/val/a.txt": YOLO}),
    "yolo images": ("images/val", "images/val", {"labels/val/a.txt": YOLO, "labels/val/b.txt": ""}),
    "yolo roboflow": ("valid", "valid/images", {"valid/labels/a.txt": YOLO, "README.roboflow.txt": "Hello"}),
    "yolo beside": (".", ".", {"a.txt": YOLO, "classes.txt": "face\n", "notes.json": "{}"}),
    "yolo list": ("val.txt", "images", {"val.txt": "./images/a.jpg\n./images/b.jpg\n", "labels/a.txt": YOLO}),
    "yolo cvat": ("train.txt", "obj", {"train.txt": "data/obj/a.jpg\ndata/obj/b.jpg\n", "obj/a.txt": YOLO}),
    "wider": (
        "split/wider_face_val_bbx_gt.txt",
        "WIDER_val/images/0--Parade",
        {"split/wider_face_val_bbx_gt.txt": WIDER},
    ),
    "wider folder": (".", "images/0--Parade", {"faces.txt": WIDER}),
    "fddb": (
        "FDDB-folds/FDDB-fold-01-ellipseList.txt",
        "originalPics/2002",
        {"FDDB-folds/FDDB-fold-01-ellipseList.txt": FDDB},
    ),
    "fddb folds": ("folds", "2002", {"folds/FDDB-fold-01-ellipseList.txt": FDDB, "folds/FDDB-fold-01.txt": "2002/a\n"}),
    "fddb renamed": ("faces.txt", "2002", {"faces.txt": FDDB}),
}
SAVED = {
    "clean": lambda content: content,
    "on Windows": lambda content: "\ufeff" + content.replace("\n", "\r\n") + "\r\n\r\n",
}


def lay_out(pictures, files):
    Path(pictures).mkdir(parents=True, exist_ok=True)
    for name in "ab":
        cv2.imwrite(f"{pictures}/{name}.jpg", np.zeros((100, 200), np.uint8))
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content.encode() if isinstance(content, str) else content)


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    (tmp_path / "set").mkdir()
    monkeypatch.chdir(tmp_path / "set")


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_labels(layout, saved, monkeypatch):
    given, pictures, files = LAYOUTS[layout]
    lay_out(pictures, {name: SAVED[saved](content) for name, content in files.items()})
    target, expected = Path(given).resolve(), [Path(pictures, name).resolve() for name in ("a.jpg", "b.jpg")]
    inside = (target, Path()) if target.is_dir() else (target.parent, Path(target.name))
    for folder, path in (Path.cwd(), Path(given)), (Path("/"), target), inside:
        monkeypatch.chdir(folder)
        a, b = read_labels(path)
        assert [a.path.resolve(), b.path.resolve()] == expected
        assert a.boxes.tolist() == [pytest.approx(BOX, abs=1e-3)] and a.ignored.tolist() == [False]
        assert (b.boxes.shape, b.points.shape, b.attributes) == ((0, 4), (0, 5, 2), ())


@pytest.mark.parametrize(
    ("name", "content", "line", "cause"),
    [
        ("x.json", coco({"bbox": BOX}, {"bbox": [1, 2, -3, 4]}), 4, "annotation 2: the box"),
        ("x.json", coco({"bbox": BOX}, {"bbox": BOX}, {}), 5, "annotation 3 lacks 'bbox'"),
        ("x.json", coco({"bbox": BOX, "image_id": 9}), 3, "no image has the id 9"),
        ("x.json", coco()[:-2], 4, "not JSON"),
        ("a.xml", VOC_A.replace("60<", "6o<"), 9, "'6o' is not a number"),
        ("a.xml", VOC_A.replace("60<", "6<"), 8, "come before"),
        ("a.xml", VOC_A.replace("<xmax>60</xmax>", ""), 3, "lacks <xmax>"),
        ("a.xml", VOC_A.replace("</object>", ""), 12, "not XML"),
        ("a.xml", '<!DOCTYPE a [<!ENTITY x "y">]><annotation/>', 1, "entities"),
        ("a.xml", "<annotations/>", 1, "not Pascal VOC"),
        ("c.xml", VOC_A, 2, "stale.jpg is not in"),
        ("a.txt", YOLO + "\n0 40 40 40 60", 3, "from 0 to 1"),
        ("a.txt", YOLO + "0 0,2 0,4 0,2 0,6", 2, "'0,2' is not a number"),
        ("a.txt", YOLO + "0 0.2 0.4 0.2 nan", 2, "'nan' is not a number"),
        ("a.txt", YOLO + "0 0.2 0.4 0.2", 2, "found 4 numbers"),
        ("a.txt", YOLO + "0.5 0.2 0.4 0.2 0.1", 2, "the class is 0.5"),
        ("a.txt", YOLO.encode() + b"\xff", 2, "not UTF-8"),
        ("w.txt", "a.jpg\n2\n1 2 3 4\nb.jpg\n1\n1 2 3 4", 4, "line 2 counts 2"),
        ("w.txt", "a.jpg\n1\n1 2 3 4\n1 2 3 4\nb.jpg\n0", 4, "expected a picture's name"),
        ("w.txt", "a.jpg\n999999999999\n1 2 3 4", 2, "the file ends after 1"),
        ("w.txt", "a.jpg\n1\n1 2 x 4", 3, "'x' is not a number"),
        ("w.txt", "a.jpg\n1\n1 2 -3 4", 3, "positive width"),
        ("w.txt", "a.jpg\n1\n1 2 3 4\nc.jpg\n0", 4, "c.jpg is not in"),
        ("f.txt", "a\n1\n30 -20 1 40 40 1", 3, "radii"),
        ("f.txt", "a\n1\n30 20 90 40 40 1", 3, "radians"),
        ("list.txt", "a.jpg\nc.jpg", 2, "c.jpg is not in"),
    ],
)
def test_a_bad_label_names_its_file_and_line(name, content, line, cause):
    lay_out(".", {name: content})
    with pytest.raises(InputError, match=f"^{name}, line {line}: .*{re.escape(cause)}"):
        read_labels(Path(name))


def test_ignored_faces_and_attributes(caplog):
    wider = "a.jpg\n3\n1 2 3 4 2 0 0 0 1 1\n5 5 0 9 0 0 0 0 0 0\n1 2 3 4 0 0 0 1 0 0"
    crowd = coco({"bbox": BOX, "iscrowd": 1, "attributes": {"yaw": 15}})
    lay_out(".", {"w.txt": wider, "a.xml": VOC_A.replace(">0<", ">1<"), "x.json": crowd})
    wide, voc, plain = (read_labels(Path(name))[0] for name in ("w.txt", "a.xml", "x.json"))
    assert [one.ignored.tolist() for one in (wide, voc, plain)] == [[False, True], [True], [True]]
    assert wide.attributes[0] == {"blur": 2, "expression": 0, "illumination": 0, "occlusion": 1, "atypical_pose": 1}
    assert (voc.attributes, plain.attributes) == (({"class": "face"},), ({"yaw": 15},))
    assert "w.txt, line 4: a box with no area" in caplog.text


def test_yolo_classes_and_points(caplog):
    marked = "1 0.2 0.4 0.2 0.6" + " 0.1 0.2 2" * 5
    lay_out("images/val", {"labels/val/a.txt": YOLO + marked, "data.yaml": "names: {0: hand, 1: face}"})
    faces = read_labels(Path("labels/val"))[0].of_classes(["face"])
    assert faces.attributes == ({"class": "face"},) and faces.points.tolist() == [[[20, 20]] * 5]
    assert "2 classes: face, hand" in caplog.text


def test_an_ellipse_touches_its_box():
    rng, around = np.random.default_rng(0), np.linspace(0, 2 * np.pi, 2000)
    ellipses = rng.uniform((20, 5, -1.57, 0, 0), (50, 20, 1.57, 99, 99), (20, 5))
    lay_out(".", {"f.txt": "a\n20\n" + "\n".join(" ".join(map(str, [*row, 1])) for row in ellipses)})
    for (major, minor, angle, x, y), box in zip(ellipses, read_labels(Path("f.txt"))[0].boxes, strict=True):
        rim = x + 1j * y + (major * np.cos(around) + 1j * minor * np.sin(around)) * np.exp(1j * angle)
        assert box == pytest.approx([rim.real.min(), rim.imag.min(), np.ptp(rim.real), np.ptp(rim.imag)], abs=0.01)


@pytest.mark.parametrize(
    ("given", "files", "cause"),
    [
        (".", {"labels/train/a.txt": YOLO, "labels/val/b.txt": YOLO}, "the splits train, val"),
        (".", {"train/a.xml": VOC_A, "test/b.xml": VOC_B}, "the splits test, train"),
        (".", {"train.json": coco(), "val.json": coco()}, "several label files"),
        ("data.yaml", {"data.yaml": "train: images/train"}, "one split"),
        (".", {}, "holds no COCO"),
        ("x.json", {"x.json": coco().replace('"id": 2', '"id": 1')}, "the same id"),
        ("a.txt", {"a.txt": YOLO, "a.png": ""}, "could be the picture"),
        ("absent", {}, "No such file"),
    ],
)
def test_what_is_ambiguous_or_absent_is_refused(given, files, cause):
    lay_out(".", files)
    with pytest.raises(InputError, match=cause):
        read_labels(Path(given))


def test_a_file_past_the_limit_is_refused(monkeypatch):
    lay_out(".", {"x.json": coco()})
    monkeypatch.setattr(text, "MAX_BYTES", 10)
    with pytest.raises(InputError, match="at most"):
        read_labels(Path("x.json"))


def test_mot():
    Path("gt.txt").write_text("1,7,1,2,3,4,1,1,1\n1,-1,5,5,5,5,0,1,1\n3, 7, 1.5, 2, 3, 4\n")
    frames = read_mot(Path("gt.txt"))
    assert [(one.attributes["person"], one.ignored) for one in frames[0]] == [(7, False), (-1, True)]
    assert list(frames) == [0, 2] and frames[2][0].box.tolist() == [1.5, 2, 3, 4]
    for bad, cause in ("0,7,1,2,3,4", "the frame is 0"), ("1,7,1,2,3,4", "twice"), ("2,7,1,2", "found 4"):
        Path("gt.txt").write_text(f"1,7,1,2,3,4\n{bad}\n")
        with pytest.raises(InputError, match=f"line 2: .*{cause}"):
            read_mot(Path("gt.txt"))


@pytest.mark.parametrize("row", ["1;7;1.5;2;3;4;;", "1\t7\t1.5\t2\t3\t4", '"1","7","1.5","2","3","4"\n,,,,,'])
def test_mot_from_a_spreadsheet(row):
    Path("gt.csv").write_text(row)
    assert is_mot(Path("gt.csv")) and read_mot(Path("gt.csv"))[0][0].box.tolist() == [1.5, 2, 3, 4]


def test_a_path_may_be_a_string(tmp_path):
    cv2.imwrite(str(tmp_path / "a.jpg"), np.zeros((100, 200), np.uint8))
    (tmp_path / "a.xml").write_text(VOC_A)
    [image] = read_labels(str(tmp_path))
    assert image.boxes.tolist() == [BOX]
