"""What a peer is told to do, and the records it reads and writes."""

import sys
from collections.abc import Iterable, Iterator
from datetime import datetime
from pathlib import Path

import msgspec


class Job(msgspec.Struct, frozen=True):
    kafka: str
    group: str
    events: str
    labels: str
    alerts: str
    history: str  # a file of labelled events to learn before reading any topic
    reads_text: bool
    batched: bool

    @property
    def threshold(self) -> float:
        """The one that deciban's default costs give."""
        return 0.9 if self.reads_text else 0.2


class Event(msgspec.Struct, gc=False):
    id: str
    ts: datetime
    user: str
    text: str = ""
    amount: float = 0.0
    terminal: str = ""
    device: str = ""
    country: str = ""
    label: str = ""


class Label(msgspec.Struct, gc=False):
    label: str
    event: Event


class Alert(msgspec.Struct, gc=False):
    id: str
    user: str
    probability: float


read_event = msgspec.json.Decoder(Event).decode
read_label = msgspec.json.Decoder(Label).decode


def from_command_line() -> Job:
    return msgspec.json.decode(sys.argv[1], type=Job)


def history(job: Job) -> list[Event]:
    return msgspec.json.Decoder(Event).decode_lines(Path(job.history).read_bytes())


def is_bad(label: str) -> bool:
    return label in ("spam", "fraud")


def alerts(
    job: Job, events: Iterable[Event], probabilities: Iterable[float]
) -> Iterator[tuple[str, bytes]]:
    """The key and value of each alert."""
    threshold = job.threshold
    for event, probability in zip(events, probabilities, strict=True):
        if probability > threshold:
            yield event.user, msgspec.json.encode(Alert(event.id, event.user, probability))
