"""MQTT, against mosquitto, and Prometheus."""

import json
from contextlib import closing
from http.client import HTTPConnection

import pytest

from surveil.errors import SurveilError
from tests.scenes import LINE, session_for
from tests.servers import free_port, wait_for


def test_events_reach_the_broker_under_a_safe_topic(broker, video):
    mqtt = pytest.importorskip("paho.mqtt.client")
    broker.start()
    heard, subscribed = [], []
    client = mqtt.Client(mqtt.CallbackAPIVersion.VERSION2)
    client.on_message = lambda _client, _data, message: heard.append((message.topic, message.payload))
    client.on_subscribe = lambda *_: subscribed.append(True)
    client.connect("127.0.0.1", broker.port)
    client.subscribe("surveil/#", 1)
    client.loop_start()
    wait_for(lambda: subscribed)
    settings = {"host": "127.0.0.1", "port": broker.port, "machine": "shop"}
    list(session_for(sources=[{"address": str(video), "name": "a/#+"}], lines=[LINE], mqtt=settings).results())
    wait_for(lambda: ("surveil/shop/status", b"offline") in heard)
    client.disconnect()
    client.loop_stop()

    def events(kind):
        return [json.loads(payload) for topic, payload in heard if topic == f"surveil/shop/a%2F%23%2B/{kind}"]

    assert [(event["line"], event["direction"]) for event in events("line")] == [("door", "in"), ("door", "out")]
    assert [event["person"] for event in events("arrived")] == [1, 2] and events("left")[0]["dwell"] == 1.48
    assert [event["state"] for event in events("state")] == ["connecting", "running", "ended"]


def test_a_dead_broker_does_not_stop_counting(video, caplog):
    pytest.importorskip("paho.mqtt.client")
    session = session_for(video, mqtt={"host": "127.0.0.1", "port": free_port()})
    wait_for(lambda: "cannot be reached" in caplog.text)
    assert list(session.results())[-1].counts.total == 2


@pytest.mark.parametrize(
    ("serves", "asks", "words"), [(True, True, "not trusted"), (True, False, "mqtt.tls"), (False, True, "mqtt.tls")]
)
def test_trouble_with_tls_is_named(broker, video, caplog, serves, asks, words):
    pytest.importorskip("paho.mqtt.client")
    broker.start(tls=serves)
    with closing(session_for(video, mqtt={"host": "127.0.0.1", "port": broker.port, "tls": asks})):
        assert words in wait_for(lambda: caplog.text)


def test_a_certificate_of_ones_own_is_trusted(broker, video, caplog, monkeypatch):
    pytest.importorskip("paho.mqtt.client")
    broker.start(tls=True)
    monkeypatch.setenv("SSL_CERT_FILE", str(broker.folder / "cert.pem"))
    with closing(session_for(video, mqtt={"host": "127.0.0.1", "port": broker.port, "tls": True})) as session:
        wait_for(session.sinks[0]._client.is_connected)
    assert not caplog.text


def test_metrics(video):
    pytest.importorskip("prometheus_client")
    port = free_port()
    session = session_for(sources=[{"address": str(video), "name": 'a"b'}], lines=[LINE], metrics={"port": port})
    assert session.sinks[0]._server.server_address[0] == "127.0.0.1"
    with pytest.raises(SurveilError, match="cannot listen"):
        session_for(video, metrics={"port": port})
    for result in session.results():
        if result.state == "ended":
            connection = HTTPConnection("127.0.0.1", port)
            connection.request("GET", "/metrics")
            text = connection.getresponse().read().decode()
            connection.close()
    assert 'surveil_frames_total{source="a\\"b"} 110.0' in text and 'surveil_visits_total{source="a\\"b"} 2.0' in text
    assert 'surveil_crossings_total{direction="in",line="door",source="a\\"b"} 1.0' in text
