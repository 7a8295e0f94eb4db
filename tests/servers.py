"""Real servers on loopback, and waiting for things."""

import os
import shutil
import socket
import subprocess
import threading
import time
from contextlib import contextmanager

import pytest

PASSWORD = "s3cr@t#pw"


def program(name):
    """CI sets SURVEIL_REQUIRE_PROGRAMS, so that nothing is skipped there unnoticed."""
    if path := shutil.which(name, path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin"):
        return path
    (pytest.fail if os.environ.get("SURVEIL_REQUIRE_PROGRAMS") else pytest.skip)(f"{name} is not installed")


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_for(condition, patience=60):
    deadline = time.monotonic() + patience
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return value


@contextmanager
def running(session):
    """Runs a session on a thread, and gives the growing list of its results."""
    results = []
    thread = threading.Thread(target=lambda: [results.append(result) for result in session.results()])
    thread.start()
    try:
        yield results
    finally:
        session.stop()
        thread.join()


@contextmanager
def virtual_display(size="1280x720"):
    """An X server, and the environment that puts a window on it."""
    command = program("Xvfb"), "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", f"{size}x24"
    with subprocess.Popen(command, stdout=subprocess.PIPE) as xvfb:
        try:
            yield {"DISPLAY": f":{int(xvfb.stdout.readline())}", "QT_QPA_PLATFORM": "xcb"}
        finally:
            xvfb.terminate()


class Server:
    def __init__(self, folder):
        self.folder, self.port, self.processes = folder, free_port(), []

    def launch(self, *command):
        self.processes.append(subprocess.Popen(command, cwd=self.folder, stdin=subprocess.DEVNULL))
        wait_for(self.listening)

    def listening(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def kill(self):
        while self.processes:
            process = self.processes.pop(0)
            process.kill()
            process.wait()


class RtspCamera(Server):
    def url(self, password=PASSWORD):
        return f"rtsp://cam:{password}@127.0.0.1:{self.port}/cam"

    def start(self, video):
        mediamtx, ffmpeg = program("mediamtx"), program("ffmpeg")
        (self.folder / "mediamtx.yml").write_text(f"""
            logLevel: error
            rtspAddress: 127.0.0.1:{self.port}
            rtspTransports: [tcp]
            readTimeout: 60s  # so that the publisher outlasts a frozen server
            rtmp: false
            hls: false
            webrtc: false
            srt: false
            authInternalUsers:
            - {{user: cam, pass: "{PASSWORD}", permissions: [{{action: read}}]}}
            - {{user: any, permissions: [{{action: publish}}]}}
            paths: {{cam: {{}}}}""")
        self.launch(mediamtx, "mediamtx.yml")
        publish = "-c", "copy", "-f", "rtsp", "-rtsp_transport", "tcp", f"rtsp://127.0.0.1:{self.port}/cam"
        self.launch(ffmpeg, "-v", "fatal", "-re", "-stream_loop", "-1", "-i", video, *publish)


class Broker(Server):
    def start(self, tls=False):
        """With `tls`, its certificate is cert.pem in its folder."""
        lines = [
            "user root",
            f"listener {self.port} 127.0.0.1",
            "allow_anonymous true",
        ]  # root stays so, to read its key
        if tls:
            request = "req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=broker -addext"
            command = program("openssl"), *request.split(), "subjectAltName=IP:127.0.0.1"
            subprocess.run(command, cwd=self.folder, check=True, capture_output=True)
            lines += "certfile cert.pem", "keyfile key.pem"
        (self.folder / "mosquitto.conf").write_text("\n".join([*lines, ""]))
        self.launch(program("mosquitto"), "-c", "mosquitto.conf")
