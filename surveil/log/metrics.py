"""Prometheus metrics, worked out from each source's latest result when they are asked for."""

from collections.abc import Iterator

from prometheus_client import CollectorRegistry, start_http_server
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from surveil.errors import SurveilError
from surveil.log.settings import MetricsSettings
from surveil.results import Result


class Metrics(Collector):
    def __init__(self, settings: MetricsSettings) -> None:
        assert settings.port
        self._latest: dict[str, Result] = {}
        registry = CollectorRegistry()
        registry.register(self)
        try:
            self._server, _ = start_http_server(settings.port, settings.host, registry)
        except OSError as error:
            raise SurveilError(f"metrics cannot listen on {settings.host}:{settings.port}: {error.strerror}") from None

    def write(self, result: Result) -> None:
        self._latest[result.source] = result

    def close(self) -> None:
        self._server.shutdown()
        self._server.server_close()

    def collect(self) -> Iterator[Metric]:
        def gauge(name: str, meaning: str, *labels: str) -> GaugeMetricFamily:
            return GaugeMetricFamily(f"surveil_{name}", meaning, labels=["source", *labels])

        def counter(name: str, meaning: str, *labels: str) -> CounterMetricFamily:
            return CounterMetricFamily(f"surveil_{name}", meaning, labels=["source", *labels])

        up = gauge("source_up", "1 while the source gives frames")
        in_view = gauge("people_in_view", "People in view now")
        lag = gauge("lag_seconds", "From the latest frame's arrival to its result")
        in_zone = gauge("people_in_zone", "People in the zone now", "zone")
        frames = counter("frames", "Frames processed")
        dropped = counter("dropped_frames", "Live frames dropped to keep up")
        visits = counter("visits", "Visits counted")
        crossings = counter("crossings", "Crossings of the line", "line", "direction")
        for source, result in self._latest.copy().items():
            up.add_metric([source], result.state == "running")
            in_view.add_metric([source], result.counts.in_view)
            lag.add_metric([source], result.lag)
            frames.add_metric([source], result.processed)
            dropped.add_metric([source], result.dropped)
            visits.add_metric([source], result.counts.total)
            for zone, (present, _) in result.counts.zones.items():
                in_zone.add_metric([source, zone], present)
            for line, (inward, outward) in result.counts.lines.items():
                crossings.add_metric([source, line, "in"], inward)
                crossings.add_metric([source, line, "out"], outward)
        yield from (up, in_view, lag, in_zone, frames, dropped, visits, crossings)
