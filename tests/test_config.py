from pathlib import Path

import pytest
import yaml

from surveil.config import Config, load_config
from surveil.errors import SettingsError

SHIPPED = Path(__file__).parents[1] / "config.yaml"


def load(tmp_path, text):
    (tmp_path / "c.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
    return load_config(tmp_path / "c.yaml")


def test_the_shipped_file_holds_every_default_with_a_comment():
    text = SHIPPED.read_text()
    assert yaml.safe_load(text) == Config().model_dump(mode="json")
    assert all("#" in line for line in text.splitlines() if line.startswith("  "))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_saved_on_windows(tmp_path, encoding):
    text = "sources:\r\n- {address: 0, name: entrée}\r\n"
    assert load(tmp_path, text.encode(encoding)) == load(tmp_path, text.replace("\r", ""))


@pytest.mark.parametrize("text", ["", "# nothing\n", "mqtt:\n#  host: a\n"])
def test_empty_files_and_sections_give_the_defaults(tmp_path, text):
    assert load(tmp_path, text) == Config()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("detector: {min_fase: 3}", "detector.min_fase: unknown setting"),
        ("trakcer:", "trakcer: unknown setting"),
        ("detector: {min_score: 7}", "detector.min_score: .* 1"),
        ("log: {db: a}\nlog: {clips: true}", "line 2: log is set twice"),
        ("log: {counts_only: true, clips: true}", "clips must be false"),
        ("lines: [{name: a, points: [[0, 300], [640, 300]]}]", "lines.0.points.0.1: .*shares"),
        ("lines: [{name: a, points: [[0, 1], [0, 1]]}]", "two different points"),
        ("lines: [&a {name: a, points: [[0, 0], [0, 1]]}, *a]", "two lines are named 'a'"),
        ("sources: [{name: a, address: x}, {name: a, address: y}]", "two sources are named 'a'"),
        ("version: 2", "version"),
        ("- a", "key: value"),
        ("log:\n\tdb: a", "line 2"),
        (b"log: {db: \xe9}", "not UTF-8"),
        pytest.param("a: " + "[" * 600, "nested too deeply", id="deep"),
        pytest.param("#" * 1_000_001, "at most 1,000,000 bytes", id="large"),
    ],
)
def test_mistakes_are_named(tmp_path, text, message):
    with pytest.raises(SettingsError, match=f"c.yaml.*{message}"):
        load(tmp_path, text)


@pytest.mark.parametrize("password", ["*hunter2", "*hun", "!hunter2", "'hunter2", "[hunter2]", "@hunter2"])
def test_errors_do_not_quote_a_password(tmp_path, password):
    with pytest.raises(SettingsError) as error:
        load(tmp_path, f"mqtt:\n  password: {password}\n")
    assert "hun" not in str(error.value).replace(str(tmp_path), "")


def test_a_source_keeps_its_own_drawing_or_takes_the_common_one():
    line = {"name": "door", "points": [[0, 0], [1, 1]]}
    config = Config.parse({"lines": [line], "sources": [{"address": "a.mp4", "name": "back", "lines": []}, "b.mp4"]})
    assert [len(source.lines) for source in config.choose_sources()] == [0, 1]
    assert [(s.address, len(s.lines)) for s in config.choose_sources(["back", "c.mp4"])] == [("a.mp4", 0), ("c.mp4", 1)]
