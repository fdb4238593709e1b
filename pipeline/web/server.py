"""The HTTP server, and the routes that need no token."""

import logging
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Final, NamedTuple

from aiohttp import web
from aiohttp.http import HttpProcessingError
from aiohttp.log import server_logger
from prometheus_client import generate_latest
from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4

from pipeline.agents.station import Station
from pipeline.errors import Failure
from pipeline.limits import KIB
from pipeline.metrics import Metrics
from pipeline.review.pages import review_routes
from pipeline.settings.service import Settings
from pipeline.stream.publisher import Publisher
from pipeline.web.api import api_routes
from pipeline.web.labeller import Labeller
from pipeline.web.scorer import Scorer

FORM_BYTES: Final = 16 * KIB  # the API reads its own bodies, under its own limits
BACKLOG: Final = 1024  # connections not yet accepted


class Service(NamedTuple):
    """What the routes see of the worker."""

    settings: Settings
    stations: Mapping[str, Station]
    metrics: Metrics
    problems: Callable[[], list[str]]  # why it is not ready


def build_app(service: Service, labellers: Mapping[str, Labeller]) -> web.Application:
    async def healthz(_: web.Request) -> web.Response:
        return web.Response(text="alive\n")

    async def readyz(_: web.Request) -> web.Response:
        problems = service.problems()
        return web.Response(
            text="\n".join(problems or ["ready"]) + "\n", status=503 if problems else 200
        )

    async def metrics(_: web.Request) -> web.Response:
        body = generate_latest(service.metrics.registry)
        return web.Response(body=body, headers={"Content-Type": CONTENT_TYPE_PLAIN_0_0_4})

    scorers = {name: Scorer(station) for name, station in service.stations.items()}
    app = web.Application(client_max_size=FORM_BYTES)
    app.add_routes(
        [web.get("/healthz", healthz), web.get("/readyz", readyz), web.get("/metrics", metrics)]
    )
    app.add_routes(api_routes(service.settings, scorers, labellers))
    app.add_routes(review_routes(service.settings.environment, service.stations, labellers))
    return app


@asynccontextmanager
async def serving(service: Service) -> AsyncIterator[None]:
    environment = service.settings.environment
    host, _, port = environment.http.rpartition(":")
    async with AsyncExitStack() as stack:
        labellers = {}
        for name, station in service.stations.items():
            publisher = Publisher(environment, shorten=False)
            stack.push_async_callback(publisher.close)
            labellers[name] = Labeller(station, publisher)
        app = build_app(service, labellers)
        server_logger.addFilter(_is_our_fault)
        # aiohttp would go on unzipping a body after its refusal.
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=5, auto_decompress=False)
        await runner.setup()
        stack.push_async_callback(runner.cleanup)
        try:
            await web.TCPSite(runner, host.strip("[]"), int(port), backlog=BACKLOG).start()
        except (OSError, OverflowError) as error:
            raise Failure(f"cannot listen on {environment.http} (DECIBAN_HTTP): {error}") from None
        yield


def _is_our_fault(record: logging.LogRecord) -> bool:
    """aiohttp logs a malformed request with the line at fault, which may hold a token."""
    error = record.exc_info[1] if record.exc_info else None
    return not isinstance(error, HttpProcessingError | ConnectionError)
