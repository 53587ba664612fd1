"""Prometheus metrics, summed over the workers."""

import os
from functools import cache
from typing import Any

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, generate_latest, multiprocess

from shortlist.serving.settings import METRICS_FOLDER

_BUCKETS = 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.5, 2.5


class Metrics:
    def __init__(self) -> None:
        self._registry = CollectorRegistry()
        own: dict[str, Any] = {"namespace": "shortlist", "registry": self._registry}
        seconds = Histogram("request_seconds", "Time to answer", ["route", "status"], buckets=_BUCKETS, **own)
        self._seconds = cache(seconds.labels)
        self.events = Counter("events_recorded", "New events", **own)
        self.short_lists = Counter("short_lists", "Lists with fewer items than were asked for", **own)
        self.faults = Gauge(
            "fault", "1 if the store or the files are unusable", ["of"], multiprocess_mode="mostrecent", **own
        )

    def observe(self, route: str, status: int, seconds: float) -> None:
        self._seconds(route, status).observe(seconds)

    def text(self) -> bytes:
        registry = self._registry
        if METRICS_FOLDER in os.environ:
            multiprocess.MultiProcessCollector(registry := CollectorRegistry())  # type: ignore[no-untyped-call]
        return generate_latest(registry)
