"""The HTTP API beside a bare handler on the same server: `python -m benchmarks.http`.

The bare handler parses its request and answers it, and does nothing else. A second one first
writes to Redis, the least that a durable answer takes. aiohttp's client asks each route over kept
connections, in alternating rounds, so that a busy machine slows them all.
"""

import asyncio
import itertools
import os
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Final, NamedTuple

import aiohttp
import click
import msgspec
import numpy as np
import psutil
import uvloop
from aiohttp import web

from benchmarks.report import show
from benchmarks.stream.tables import broker
from pipeline.demo.traffic import START, messages
from state.connection import connect
from tests.servers import Redis, Worker

SCORE: Final = "/v1/detectors/spam/score"
ROUTES: Final = {
    "bare": "/bare",
    "bare with a Redis write": "/stored",
    "dry run": f"{SCORE}?dry_run=true",
    "scored": SCORE,
}
TRAINING: Final = 20_000
ROUNDS: Final = 10


class Load(NamedTuple):
    events: int  # in a request
    connections: int
    requests: int  # in a round


LOADS: Final = {
    "1 event, 1 connection": Load(1, 1, 300),
    "1 event, 64 connections": Load(1, 64, 1280),
    "100 events, 1 connection": Load(100, 1, 30),
    "1,000 events, 4 connections": Load(1000, 4, 12),
}


class Figures(NamedTuple):
    median_us: float
    p99_us: float
    median_over_bare: float
    events_a_second: float
    worker_cpu_us_an_event: float
    redis_cpu_us_an_event: float


class Tally:
    def __init__(self) -> None:
        self.latencies: list[float] = []
        self.seconds = np.zeros(3)  # on the clock, of the worker's CPU, and of Redis's


class WorkerWithBareRoute(Worker):
    def command(self) -> list[str]:
        return [sys.executable, "-c", "from benchmarks.http import serve; serve()"]


def serve() -> None:
    from pipeline.commands.run import run
    from pipeline.web import server

    redis = connect(os.environ["DECIBAN_REDIS"])

    async def bare(request: web.Request) -> web.Response:
        body = msgspec.json.encode(msgspec.json.decode(await request.read()))
        return web.Response(body=body, content_type="application/json")

    async def stored(request: web.Request) -> web.Response:
        await redis.set("latest", await request.read())
        return await bare(request)

    def build_app(*parts: Any, build: Any = server.build_app) -> web.Application:
        app: web.Application = build(*parts)
        app.router.add_post(ROUTES["bare"], bare)
        app.router.add_post(ROUTES["bare with a Redis write"], stored)
        return app

    server.build_app, server.FORM_BYTES = build_app, 1 << 24
    run([])


def rows(kafka: str) -> Iterator[tuple[str, Figures]]:
    """A row for each load and route, from one worker with a trained model and default settings."""
    with tempfile.TemporaryDirectory() as name, Redis(Path(name, "redis")) as redis:
        history = Path(name, "history.jsonl")
        history.write_bytes(msgspec.json.Encoder().encode_lines(list(messages(TRAINING))))
        worker = WorkerWithBareRoute(Path(name), kafka, redis.url, f"http-{time.time_ns()}")
        worker.deciban("train", history, "--detector", "spam")
        traffic = messages(None, seed=1, start=START + 86_400, spam_share=0.02)
        with worker:
            processes = [psutil.Process(server.pid) for server in (worker, redis)]
            for title, load in LOADS.items():
                tallies = uvloop.run(_measure(worker.address, processes, load, traffic))
                for route, tally in tallies.items():
                    yield f"{title}: {route}", _figures(load, tally, tallies["bare"])


async def _measure(
    address: str, processes: list[psutil.Process], load: Load, traffic: Iterator[Any]
) -> dict[str, Tally]:
    def clocks() -> Any:
        return np.array([time.perf_counter(), *(sum(one.cpu_times()[:2]) for one in processes)])

    async def ask(path: str, bodies: Iterator[bytes], latencies: list[float]) -> None:
        for body in bodies:
            started = time.perf_counter()
            async with session.post(path, data=body) as response:
                await response.read()
            latencies.append(time.perf_counter() - started)

    tallies, headers = {route: Tally() for route in ROUTES}, {"Content-Type": "application/json"}
    async with aiohttp.ClientSession(
        f"http://{address}", headers=headers, raise_for_status=True
    ) as session:
        for number in range(ROUNDS + 1):
            batches = [[*itertools.islice(traffic, load.events)] for _ in range(load.requests)]
            encoded = [msgspec.json.encode(one if load.events > 1 else one[0]) for one in batches]
            for route, path in ROUTES.items():
                tally = tallies[route] if number else Tally()  # the first round warms up
                bodies, before = iter(encoded), clocks()
                callers = (ask(path, bodies, tally.latencies) for _ in range(load.connections))
                await asyncio.gather(*callers)
                tally.seconds += clocks() - before
    return tallies


def _figures(load: Load, tally: Tally, bare: Tally) -> Figures:
    median, p99 = np.quantile(tally.latencies, [0.5, 0.99]).tolist()
    clock, worker, redis = (tally.seconds / (len(tally.latencies) * load.events)).tolist()
    ratio = median / float(np.median(bare.latencies))
    return Figures(median * 1e6, p99 * 1e6, ratio, 1 / clock, worker * 1e6, redis * 1e6)


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object in place of a table.")
def main(as_json: bool) -> None:
    """Measure the HTTP API beside a bare handler."""
    with broker() as kafka:
        table = {name: figures._asdict() for name, figures in rows(kafka)}
    if as_json:
        click.echo(msgspec.json.encode(table))
    else:
        show("HTTP", table)


if __name__ == "__main__":
    main()
