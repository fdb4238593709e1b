"""The guards that a worker on loopback, with healthy servers, never reaches."""

import asyncio
from contextlib import asynccontextmanager

import pytest
from aiohttp.test_utils import TestClient, TestServer

from pipeline import limits
from pipeline.demo.embedded import embedded
from pipeline.settings.loading import settings_from
from pipeline.settings.service import Environment, Settings
from pipeline.stream import courier
from pipeline.web.bodies import Allowance
from pipeline.web.labeller import Labeller
from pipeline.web.refusals import Refusal
from pipeline.web.server import Service, build_app
from pipeline.web.turns import Turns
from tests.pipeline.web.calling import LABELS, SCORE

JSON = {"Content-Type": "application/json"}


@asynccontextmanager
async def client_of(**environment):
    """The server listens on loopback, whatever its settings say."""
    given = settings_from("[detectors.spam]\nentity_capacity = 1024")
    settings = Settings(Environment(**environment), given.kafka, given.detectors)
    async with embedded("spam", settings) as job:
        service = Service(settings, {"spam": job.station}, job.metrics, list)
        app = build_app(service, {"spam": Labeller(job.station, None)})
        async with TestClient(TestServer(app)) as client:
            yield client


@pytest.mark.parametrize("address", ["0.0.0.0:8642", "[::]:8642", "worker.example:8642"])
def test_beyond_loopback_a_route_with_no_token_set_says_what_to_set(address):
    async def play():
        async with client_of(http=address) as client:
            for asking, variable in (
                (lambda: client.post(SCORE, json={}), "DECIBAN_SCORE_TOKEN"),
                (lambda: client.post(LABELS, json={}), "DECIBAN_LABEL_TOKEN"),
                (lambda: client.get("/review/spam"), "DECIBAN_LABEL_TOKEN"),
                (lambda: client.get("/openapi.json"), "DECIBAN_SCORE_TOKEN"),
            ):
                response = await asking()
                assert response.status == 403
                assert variable in await response.text()
            assert (await client.get("/metrics")).status == 200

    asyncio.run(play())


@pytest.mark.parametrize(
    ("limit", "value", "status"),
    [
        ("REQUEST_BYTES", 1000, 413),
        ("OPEN_REQUEST_BYTES", 1000, 429),
        ("REQUEST_SECONDS", 0.1, 408),
    ],
)
def test_a_body_with_no_end_is_cut_off(monkeypatch, limit, value, status):
    async def endless():
        while True:
            yield b" " * 200
            await asyncio.sleep(0.01)

    async def play():
        async with client_of() as client:
            with monkeypatch.context() as patch:
                patch.setattr(limits, limit, value)
                assert (await client.post(SCORE, data=endless(), headers=JSON)).status == status
            assert (await client.post(SCORE, json={"text": "hi"})).status == 200

    asyncio.run(play())


def test_only_dry_runs_are_answered_while_the_courier_is_full(monkeypatch):
    async def play():
        async with client_of() as client:
            monkeypatch.setattr(courier, "BACKLOG_BYTES", -1)
            assert (await client.post(SCORE, json={"text": "hi"})).status == 503
            assert (await client.post(SCORE + "?dry_run=1", json={"text": "hi"})).status == 200

    asyncio.run(play())


def test_requests_past_the_rate_are_refused_until_the_next_second():
    allowance = Allowance()
    for _ in range(limits.REQUESTS_PER_SECOND):
        allowance.count_request(7.1)
    with pytest.raises(Refusal) as refused:
        allowance.count_request(7.9)
    assert (refused.value.status, refused.value.headers) == (429, {"Retry-After": "1"})
    allowance.count_request(8.0)


def test_a_turn_takes_what_fits_and_outlives_a_cancelled_request():
    served = []

    async def serve(asks):
        await asyncio.sleep(0)
        served.append(asks)
        return [ask.upper() for ask in asks]

    async def play():
        turns = Turns(serve)
        gone, *others = map(turns.ask, "abcd", [0.5, 0.5, 3, 0.1])
        gone.cancel()
        return await asyncio.gather(*others)

    assert asyncio.run(play()) == ["B", "C", "D"]
    assert served == [["a", "b"], ["c"], ["d"]]
