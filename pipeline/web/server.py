"""The HTTP server, and the routes that need no token."""

from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from typing import NamedTuple

from aiohttp import web
from prometheus_client import generate_latest
from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4

from pipeline.agents.station import Station
from pipeline.errors import Failure
from pipeline.metrics import Metrics
from pipeline.settings.service import Settings


class Service(NamedTuple):
    """What the routes see of the worker."""

    settings: Settings
    stations: Mapping[str, Station]
    metrics: Metrics
    problems: Callable[[], list[str]]  # why it is not ready


def build_app(service: Service) -> web.Application:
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

    app = web.Application()
    app.add_routes(
        [web.get("/healthz", healthz), web.get("/readyz", readyz), web.get("/metrics", metrics)]
    )
    return app


@asynccontextmanager
async def serving(service: Service) -> AsyncIterator[None]:
    address = service.settings.environment.http
    host, _, port = address.rpartition(":")
    runner = web.AppRunner(build_app(service), access_log=None, shutdown_timeout=5)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, host.strip("[]"), int(port)).start()
        except (OSError, OverflowError) as error:
            raise Failure(f"cannot listen on {address} (DECIBAN_HTTP): {error}") from None
        yield
    finally:
        await runner.cleanup()
