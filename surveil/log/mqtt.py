"""Events to an MQTT broker. paho's own thread does all the networking, so a dead broker never stalls detection."""

import json
import logging
import socket
import ssl
import sys
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any
from urllib.parse import quote

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from surveil.credentials import expand
from surveil.log.settings import MqttSettings
from surveil.results import Result

log = logging.getLogger(__name__)

MAX_QUEUED = 10_000  # messages held for a broker that is away; later ones are dropped
_HANGS_UP = "hangs up without an answer (do mqtt.tls and mqtt.port suit it?)"


class Publisher:
    def __init__(self, settings: MqttSettings) -> None:
        assert settings.host
        self._machine = settings.machine or socket.gethostname()
        self._root = f"{settings.topic}/{quote(self._machine, safe='')}"
        self._broker = f"MQTT broker {settings.host}:{settings.port}"
        self._states: dict[str, str] = {}
        self._trouble: str | None = None
        self._answered = False
        self._client = client = Client(CallbackAPIVersion.VERSION2)
        if settings.username:
            client.username_pw_set(expand(settings.username), settings.password and expand(settings.password))
        if settings.tls:
            client.tls_set()
        client.max_queued_messages_set(MAX_QUEUED)
        client.reconnect_delay_set(1, 10)
        client.connect_timeout = 2
        client.will_set(f"{self._root}/status", "offline", qos=1, retain=True)
        client.on_connect = self._connected
        client.on_connect_fail = self._failed
        client.on_disconnect = self._disconnected
        client.connect_async(settings.host, settings.port, keepalive=30)
        client.loop_start()

    def write(self, result: Result) -> None:
        if self._states.get(result.source) != result.state:
            self._states[result.source] = result.state
            self._publish(result, "state", {"state": result.state, "message": result.message}, retain=True)
        for event in result.events:
            time = datetime.fromtimestamp(result.epoch + event.time, UTC).isoformat(timespec="milliseconds")
            payload: dict[str, Any] = {"person": event.person, "time": time}
            if event.place is not None:
                payload |= {event.kind: event.place, "direction": event.direction}
            elif event.kind == "left":
                payload["dwell"] = next(round(t.dwell, 3) for t in result.ended if t.person == event.person)
            self._publish(
                result, event.kind, payload | {"in_view": result.counts.in_view, "total": result.counts.total}
            )

    def close(self) -> None:
        goodbye = self._client.publish(f"{self._root}/status", "offline", qos=1, retain=True)
        with suppress(RuntimeError, ValueError):  # not connected, or the queue is full
            goodbye.wait_for_publish(2)
        self._client.disconnect()
        self._client.loop_stop()

    def _publish(self, result: Result, kind: str, payload: dict[str, Any], retain: bool = False) -> None:
        message = json.dumps({"machine": self._machine, "source": result.source, **payload})
        self._client.publish(f"{self._root}/{quote(result.source, safe='')}/{kind}", message, qos=1, retain=retain)

    def _connected(self, client: Client, _data: Any, _flags: Any, reason: Any, _properties: Any) -> None:
        self._answered = True
        if reason.is_failure:
            self._report(f"refuses the connection ({reason})")
            return
        if self._trouble:
            log.info("The %s is connected", self._broker)
        self._trouble = None
        client.publish(f"{self._root}/status", "online", qos=1, retain=True)

    def _failed(self, _client: Client, _data: Any) -> None:
        error = sys.exception()  # paho calls this while it handles the error
        if isinstance(error, ssl.SSLCertVerificationError):
            self._report(
                f"has a certificate that is not trusted ({error.verify_message}; SSL_CERT_FILE can name yours)"
            )
        elif isinstance(error, ssl.SSLError | ConnectionResetError):
            self._report(_HANGS_UP)
        else:
            self._report("cannot be reached")

    def _disconnected(self, _client: Client, _data: Any, _flags: Any, reason: Any, _properties: Any) -> None:
        if reason.is_failure and not self._answered:
            self._report(_HANGS_UP)
        self._answered = False

    def _report(self, trouble: str) -> None:
        if trouble != self._trouble:
            log.warning("The %s %s; events are held and counting goes on", self._broker, trouble)
        self._trouble = trouble
