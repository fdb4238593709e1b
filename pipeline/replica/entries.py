"""What the log holds, and what each entry does to a replica."""

from typing import Final

import msgspec
import numpy as np

from pipeline.detector.detector import Detector, Scored
from pipeline.detector.notes import NoteChanges
from pipeline.replica import patches
from pipeline.replica.patches import Patch
from scoring import engine
from scoring.cases import FACT, MENTION
from scoring.history.entities import forget_activity, forget_reputation
from scoring.ragged import Ragged, lengths_of, offsets_of

# Every replica works out a mention's readings for itself.
LOGGED_MENTION: Final = np.dtype([(name, MENTION[name]) for name in ("key", "field", "kind")])


class Activity(msgspec.Struct, frozen=True, array_like=True, tag=0):
    """Events that were scored: hashes, numbers, and the names of their fields."""

    facts: bytes
    mention_counts: bytes
    mentions: bytes
    field_names: list[str]


class Learning(msgspec.Struct, frozen=True, array_like=True, tag=1):
    patches: list[Patch] = []
    notes: NoteChanges = NoteChanges()


class Forgetting(msgspec.Struct, frozen=True, array_like=True, tag=2):
    """Erases an entity's activity and posterior."""

    key: int


Entry = Activity | Learning | Forgetting
encode: Final = msgspec.msgpack.Encoder().encode
decode: Final = msgspec.msgpack.Decoder(Entry).decode


def activity_of(scored: Scored) -> Activity:
    cases = scored.cases
    logged = np.empty(len(cases.mentions.data), LOGGED_MENTION)
    for name in LOGGED_MENTION.names or ():
        logged[name] = cases.mentions.data[name]
    counts = lengths_of(cases.mentions).astype("<u2")
    return Activity(
        cases.facts.tobytes(), counts.tobytes(), logged.tobytes(), list(scored.events.entities)
    )


def apply(detector: Detector, entry: Entry) -> None:
    model = detector.model
    match entry:
        case Activity():
            detector.learn_field_names(entry.field_names)
            logged = np.frombuffer(entry.mentions, LOGGED_MENTION)
            offsets = offsets_of(np.frombuffer(entry.mention_counts, "<u2"))
            mentions = Ragged(np.zeros(len(logged), MENTION), offsets)
            for name in LOGGED_MENTION.names or ():
                mentions.data[name] = logged[name]
            facts = np.frombuffer(bytearray(entry.facts), FACT)
            engine.follow(model, facts, mentions, engine.new_undo(mentions))
        case Learning():
            patches.apply(model, entry.patches)
            detector.notes.update(entry.notes)
        case Forgetting():
            forget_activity(model.live.activity, np.uint64(entry.key))
            forget_reputation(model.learnt.reputations, np.uint64(entry.key))
