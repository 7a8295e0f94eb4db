import random
import re

import pytest

from surveil.config import Config, load_config
from surveil.credentials import conceal, join_password, split_password
from surveil.errors import SettingsError
from surveil.viewing.saving import TEMPLATE, save_settings

BLOCKS = """# The shop
lines: &shared
- {name: all, points: [[0, 0.9], [1, 0.9]]}  # for every source
sources:
  - a.mp4   # first
  # The door
  - address: "b#1.mp4"
    lines:
      - name: one  # keep
        points:
          - [0, 0.1]  # left end
          - [1, 0.1]
      # second
      - name: two
        points: [[0, 0.2], [1, 0.2]]  # two's
  - {address: c.mp4, lines: *shared}

# About the log
detector:
#  mode: upright
log: {db: x.db}"""
FLOW = "{sources: [a.mp4, {address: c.mp4, zones: []}],  # one\n detector: {}}  # two\n"


def comments(text):
    return sorted(re.findall(r"(?:^|\s)(#\s.*)", text))


def random_layout(rng):
    def points(count):
        return [[rng.choice([0, 1e-05, 0.1]) + i / 4, rng.choice([0.1, 0.2])] for i in range(count)]

    def names():
        return rng.sample(["one", "two", "no", "1:30", "a: #b", "門"], rng.randrange(4))

    return {
        "lines": [{"name": name, "points": points(2)} for name in names()],
        "zones": [{"name": name, "points": points(3)} for name in names()],
        "masks": [points(3) for _ in names()],
    }


@pytest.mark.parametrize("text", [BLOCKS, FLOW, "", "# Nothing yet", "---\n"], ids=range(5))
def test_any_change_reads_back_and_every_comment_stays(tmp_path, text):
    (path := tmp_path / "a.yaml").write_text(text)
    rng = random.Random(0)
    for _ in range(4):
        sources = [
            {"address": address} | random_layout(rng) for address in rng.sample(["a.mp4", "b#1.mp4", "c.mp4"], 2)
        ]
        config = Config.parse({"sources": sources, "detector": {"min_face": rng.choice([24, 40]), "mode": "upright"}})
        save_settings(path, config)
        saved = load_config(path)
        assert saved.choose_sources([source["address"] for source in sources]) == list(config.sources)
        assert saved.detector == config.detector and comments(path.read_text()) == comments(text)


def test_only_what_differs_is_rewritten(tmp_path):
    save_settings(path := tmp_path / "a.yaml", Config.parse({"detector": {"min_score": 0.7}}))
    assert path.read_text() == TEMPLATE.read_text().replace("min_score: 0.5", "min_score: 0.7")
    path.write_text(BLOCKS + "\n")
    save_settings(path, load_config(path))
    assert path.read_text() == BLOCKS + "\n"


def test_a_file_that_cannot_take_the_change_is_left_alone(tmp_path):
    line = "{name: a, points: [[0, 0], [1, 1]]}"
    text = f"sources:\n- {{address: a, lines: &x [{line}]}}\n- {{address: b, lines: *x}}\n"
    moved = Config.parse({"sources": [{"address": "a", "lines": [{"name": "a", "points": [[0, 1], [1, 1]]}]}]})
    for content, cause in (text, "anchor"), ("notes: mine\n", "unknown setting"):
        (path := tmp_path / "a.yaml").write_text(content)
        with pytest.raises(SettingsError, match=cause):
            save_settings(path, moved)
        assert path.read_text() == content and len(list(tmp_path.iterdir())) == 1


@pytest.mark.parametrize("form", ["rtsp://me:{}@cam/1", "http://cam/video?user=me&pwd={}&n=1"])
def test_a_password_is_never_saved(tmp_path, form):
    address = form.format("s3cr%40t")
    assert save_settings(path := tmp_path / "a.yaml", Config.parse({"sources": [address]})) == ["CAMERA1_PASSWORD"]
    assert load_config(path).sources[0].address == form.format("${CAMERA1_PASSWORD}")
    assert save_settings(path, Config.parse({"sources": [address]})) == [] and len(load_config(path).sources) == 1
    assert split_password(address) == (form.format("${PASSWORD}"), "s3cr@t")
    assert join_password(*split_password(address)) == address
    assert conceal(own := form.format("${MINE}"), "OTHER") == own
