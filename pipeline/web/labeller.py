"""Checks labels, and puts them on their topic: the learner may be another worker."""

from collections.abc import Sequence
from typing import Any, Final

import msgspec

from pipeline import limits
from pipeline.agents.station import Station
from pipeline.detector.detector import Detector
from pipeline.errors import Failure
from pipeline.intake.batches import Label
from pipeline.intake.labels import decode_labels
from pipeline.intake.scrubbing import scrub
from pipeline.intake.syntax import members_of
from pipeline.stream.batch import Message
from pipeline.stream.publisher import Publisher, TooLarge
from pipeline.web.bodies import Posted
from pipeline.web.refusals import Problem, past_limit, unreadable
from pipeline.web.scorer import loaded
from pipeline.web.turns import Turns

TURN_BYTES: Final = 4 * limits.MIB


class Accepted(msgspec.Struct, frozen=True):
    """Kafka has these labels, and the learner will take them in their order."""

    accepted: int


class Labeller:
    def __init__(self, station: Station, publisher: Publisher) -> None:
        self._station, self._publisher, self._turns = station, publisher, Turns(self._serve)

    async def label(self, records: Sequence[Any]) -> Accepted:
        """One bad label refuses them all, before any is sent."""
        detector, topic = loaded(self._station), self._station.topics.labels
        _check_sizes(records)
        labels, _, rejections = decode_labels(records, detector.decoder, Posted())
        for first in rejections[:1]:
            raise unreadable(Problem(first.message, first.reason, first.index))
        values = [
            _rewritten(detector, label, record, index)
            for index, (label, record) in enumerate(zip(labels, records, strict=True))
        ]
        _check_sizes(values)
        # Labels with one key share a partition, which keeps their order.
        keys = [(label.id or label.user).encode() for label in labels]
        messages = list(map(Message, [topic] * len(keys), keys, values))
        if too_large := await self._turns.ask(messages, sum(map(len, values)) / TURN_BYTES):
            raise past_limit(f"Kafka refused a label: {too_large}")
        return Accepted(len(messages))

    async def _serve(self, asks: list[list[Message]]) -> list[Failure | None]:
        try:
            await self._publisher.publish([message for ask in asks for message in ask])
        except TooLarge as refusal:
            if len(asks) == 1:
                return [refusal]
            # Find whose it was. A label that arrives twice counts once.
            return [(await self._serve([ask]))[0] for ask in asks]
        return [None] * len(asks)


def _check_sizes(records: Sequence[Any]) -> None:
    for index, record in enumerate(records):
        if len(record) > limits.REQUEST_LABEL_BYTES:
            most = f"{limits.REQUEST_LABEL_BYTES:,} bytes"
            raise past_limit(f"the label is over {most}; name its event by id instead", index)


def _rewritten(detector: Detector, label: Label, record: Any, index: int) -> bytes:
    """Only what the learner reads, with no card number and no secret."""
    members = members_of(record)
    names = {name: getattr(label, name) for name in ("id", "user", "source", "kind")}
    written = {name: value for name, value in names.items() if value} | {"label": members["label"]}
    try:
        if label.carried >= 0:
            event = msgspec.json.decode(members["event"])
            written["event"] = scrub(event, detector.card_key, detector.settings.fields.verbatim)
        return msgspec.json.encode(written)
    except RecursionError:
        raise past_limit(f"'event' is nested over {limits.NESTING} deep", index) from None
    except ValueError:
        why = "'event' holds a number that is out of range, or a string that is not Unicode"
        raise unreadable(Problem(why, "wrong_type", index)) from None
