"""The Faust app. Its agents take whole batches from channels, and answer when each is committed.

Faust's own topics handle one record at a time, and acknowledge one whose agent failed.
"""

import asyncio
import tempfile
from collections.abc import AsyncIterable, AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass

import faust
from faust.app.base import BootStrategy

from pipeline.agents.station import Station
from pipeline.agents.tutor import Tutor
from pipeline.stream.batch import Batch
from state.store import Move

Take = Callable[[Batch, Sequence[Move]], Awaitable[None]]


@dataclass(slots=True)
class _Job:
    take: Take
    batch: Batch
    moves: Sequence[Move]
    done: asyncio.Future[None]


class _WithoutKafka(BootStrategy):
    enable_kafka = False
    enable_web = False
    enable_sensors = False


class _App(faust.App):
    BootStrategy = _WithoutKafka


class Agents:
    """A scoring agent and a learning agent for each detector."""

    def __init__(self, app: faust.App, stations: Sequence[Station]) -> None:
        self._channels = {}
        for station in stations:
            for job in ("score", "learn"):
                channel = self._channels[job, station.name] = app.channel(maxsize=1)
                app.agent(channel, name=f"{job}.{station.name}")(_work)

    def scorer(self, station: Station) -> Take:
        return self._asking("score", station.name, station.take)

    def learner(self, station: Station, tutor: Tutor) -> Take:
        return self._asking("learn", station.name, tutor.take)

    def _asking(self, job: str, detector: str, take: Take) -> Take:
        channel = self._channels[job, detector]

        async def ask(batch: Batch, moves: Sequence[Move]) -> None:
            done = asyncio.get_running_loop().create_future()
            await channel.put(_Job(take, batch, moves, done))  # type: ignore[arg-type]
            await asyncio.shield(done)

        return ask


async def _work(jobs: AsyncIterable[_Job]) -> None:
    async for job in jobs:
        try:
            await job.take(job.batch, job.moves)
        except Exception as error:
            job.done.set_exception(error)  # the feed decides what follows, and moves no position
        else:
            job.done.set_result(None)


@asynccontextmanager
async def running_agents(name: str, stations: Sequence[Station]) -> AsyncIterator[Agents]:
    # Faust insists on a folder for tables, of which there are none.
    with tempfile.TemporaryDirectory() as folder:
        app = _App(name, datadir=folder, web_enabled=False, loop=asyncio.get_running_loop())
        agents = Agents(app, stations)
        await app.start()
        app.flow_control.resume()
        try:
            yield agents
        finally:
            await app.stop()
