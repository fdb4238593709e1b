"""Scores the events of requests on the stream's own path, with one commit for all that wait."""

from collections.abc import Sequence
from http import HTTPStatus
from itertools import islice
from typing import Any, Final, NamedTuple

from pipeline import limits
from pipeline.agents.station import Station
from pipeline.detector.detector import Detector, Scored
from pipeline.detector.records import ScoreRecord, explained_records
from pipeline.shadow.shadowing import Source
from pipeline.web.bodies import Body, Posted
from pipeline.web.refusals import Problem, Refusal, unavailable
from pipeline.web.turns import Turns

TURN_BYTES: Final = 4 * limits.MIB

Answers = list[ScoreRecord | Problem]  # one for each record


class _Ask(NamedTuple):
    records: Sequence[Any]
    dry_run: bool


def loaded(station: Station) -> Detector:
    """Requests never wait for a load: the worker's own tasks see to that."""
    if station.replica.detector is None:
        raise unavailable(f"{station.name} has no model loaded from Redis; /readyz says why")
    return station.replica.detector


class Scorer:
    def __init__(self, station: Station) -> None:
        self._station, self._turns = station, Turns(self._serve)

    async def score(self, body: Body, dry_run: bool) -> Answers:
        if (live := self._station.settings.shadow_of) and not dry_run:
            why = f"a shadow takes only dry runs; it gets the events that are sent to {live}"
            raise Refusal(HTTPStatus.BAD_REQUEST, "shadow", why)
        loaded(self._station)
        if self._station.courier.is_full and not dry_run:
            raise unavailable("Kafka has yet to take the alerts of earlier events")
        share = max(len(body.records) / limits.REQUEST_EVENTS, body.size / TURN_BYTES)
        return await self._turns.ask(_Ask(body.records, dry_run), share)

    async def _serve(self, asks: list[_Ask]) -> list[Answers]:
        loaded(self._station)
        live = [record for ask in asks if not ask.dry_run for record in ask.records]
        async with self._station.replica.held(fresh=True) as detector:
            # Each alone, since no other request may see a dry run's events.
            tried = [await self._answer(detector, *ask) if ask.dry_run else [] for ask in asks]
            scored = iter(await self._answer(detector, live, dry_run=False))
        return [
            answers if ask.dry_run else list(islice(scored, len(ask.records)))
            for ask, answers in zip(asks, tried, strict=True)
        ]

    async def _answer(self, detector: Detector, records: Sequence[Any], dry_run: bool) -> Answers:
        answers: Answers = []
        if not records:
            return answers

        def explain(scored: Scored) -> None:
            answers.extend(explained_records(detector, scored))

        origin = Posted()
        events, rejections = detector.decoder.decode(records, origin)
        if len(events) and dry_run:
            explain(scored := detector.score(events))
            detector.undo(scored.undo)
        elif len(events):
            source = Source(records, origin, rejections)
            await self._station.score(detector, events, when_scored=explain, source=source)
        for rejection in rejections:
            answers.insert(rejection.index, Problem(rejection.message, rejection.reason))
        return answers
