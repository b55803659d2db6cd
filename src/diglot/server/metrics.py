"""Counts for Prometheus, and the log of requests. Neither holds anything that a client wrote."""

import logging
import time
from collections.abc import Callable
from http import HTTPMethod

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_BUCKETS = (0.05, 0.25, 1, 2, 4, 8, 15, 30, 60, 300, 1800)
_log = logging.getLogger("diglot.server")


class Metrics:
    def __init__(self) -> None:
        self.registry = own = CollectorRegistry()
        ProcessCollector(registry=own)
        self.requests = Counter("diglot_requests", "Requests that ended", ["route", "status"], registry=own)
        self.seconds = Histogram(
            "diglot_request_seconds", "Time to answer", ["route"], buckets=_BUCKETS, registry=own
        )
        self.audio = Counter("diglot_audio_seconds", "Audio that was worked through", ["kind"], registry=own)
        self.cancelled = Counter("diglot_cancelled", "Work whose client left", ["kind"], registry=own)
        self.behind = Counter("diglot_live_behind", "Times that a stream was told of a delay", registry=own)
        self.batches = Histogram(
            "diglot_batch_windows", "Windows in a batch", buckets=(1, 2, 4, 8), registry=own
        )

    def gauge(self, name: str, meaning: str, read: Callable[[], float]) -> None:
        Gauge(f"diglot_{name}", meaning, registry=self.registry).set_function(read)


class Measuring:
    """Logs a request by its route, since its path and query are the client's own words."""

    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self._app, self._metrics = app, metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started, status = time.perf_counter(), 499

        async def sending(message: Message) -> None:
            nonlocal status
            status = 101 if message["type"] == "websocket.accept" else message.get("status", status)
            await send(message)

        try:
            await self._app(scope, receive, sending)
        finally:
            if scope["type"] != "lifespan":
                route, seconds = getattr(scope.get("route"), "path", "other"), time.perf_counter() - started
                self._metrics.requests.labels(route, status).inc()
                self._metrics.seconds.labels(route).observe(seconds)
                method = scope.get("method", "WebSocket")
                if method != HTTPMethod.GET or status >= 400:  # the page and monitors ask all the time
                    _log.info("%.16s %s %d %.2f s", method, route, status, seconds)
