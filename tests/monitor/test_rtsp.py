"""Against mediamtx."""

import signal
import time

import av
import pytest

from surveil.log.report import Report
from tests.scenes import session_for, write_video
from tests.servers import PASSWORD, running, wait_for


def test_a_stream_is_followed_through_every_kind_of_outage(camera, video, tmp_path, caplog, monkeypatch):
    monkeypatch.setenv("CAMERA_PASSWORD", PASSWORD)
    larger = write_video(tmp_path / "larger.mp4", shape=(480, 640))
    log = {"db": tmp_path / "a.db", "clips": True, "min_free_megabytes": 0}
    session = session_for(camera.url("${CAMERA_PASSWORD}"), log=log, capture={"timeout": 1.5, "max_retry_wait": 0.3})
    with running(session) as results:

        def until(state):
            wait_for(lambda: results and results[-1].state == state)

        until("reconnecting")  # absent at the start
        camera.start(video)
        wait_for(lambda: results[-1].tracks)
        camera.processes[0].send_signal(signal.SIGSTOP)
        until("reconnecting")
        camera.processes[0].send_signal(signal.SIGCONT)
        until("running")
        camera.kill()
        until("reconnecting")
        time.sleep(1.5)
        camera.start(larger)
        wait_for(lambda: results[-1].tracks)
    assert [r for r in results if r.frame][-1].frame.grey.shape == (480, 640)
    with Report(log["db"]) as report:
        reasons = [outage["reason"].split(": ")[-1] for outage in report.outages()]
        clips = [clip for visit in report.visits() for clip in visit["clips"]]
    assert len(reasons) >= 2 and "no answer in time" in reasons and "not running" not in reasons
    for clip, width in (clips[0], 320), (clips[-1], 640):
        with av.open(clip) as container:
            assert next(container.decode(video=0)).width == width
    assert "s3cr" not in caplog.text and b"s3cr" not in log["db"].read_bytes()


@pytest.mark.parametrize(("password", "state"), [(PASSWORD, "running"), ("s3cr-wrong", "reconnecting")])
def test_a_password_in_the_address_is_shown_nowhere(camera, video, tmp_path, caplog, password, state):
    camera.start(video)
    with running(session_for(camera.url(password), log={"db": tmp_path / "a.db"})) as results:
        wait_for(lambda: results and results[-1].state == state and (state == "running" or "401" in caplog.text))
    assert "s3cr" not in caplog.text + repr(results) and b"s3cr" not in (tmp_path / "a.db").read_bytes()
