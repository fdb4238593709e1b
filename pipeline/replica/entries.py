"""What the log holds, and what each entry does to a replica."""

from functools import cache
from typing import Any, Final

import msgspec
import numpy as np

from pipeline.detector.detector import Detector, Scored
from pipeline.detector.notes import NoteChanges
from pipeline.replica import patches
from pipeline.replica.patches import Patch
from scoring import engine
from scoring.cases import FACT, MENTION
from scoring.history.entities import forget_activity, forget_reputation
from scoring.ragged import Array, Ragged, lengths_of, offsets_of

# The log has each record up to this field. Every replica works out the readings for itself.
_FIRST_UNLOGGED: Final = {FACT: "model", MENTION: "readings"}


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
    facts, mentions, _, _ = scored.cases
    return Activity(
        _logged(facts),
        lengths_of(mentions).astype("<u2").tobytes(),
        _logged(mentions.data),
        list(scored.events.entities),
    )


def apply(detector: Detector, entry: Entry) -> None:
    model = detector.model
    match entry:
        case Activity():
            detector.learn_field_names(entry.field_names)
            facts = _restored(entry.facts, FACT)
            offsets = offsets_of(np.frombuffer(entry.mention_counts, "<u2"))
            mentions = Ragged(_restored(entry.mentions, MENTION), offsets)
            engine.follow(model, facts, mentions, engine.new_undo(mentions))
        case Learning():
            patches.apply(model, entry.patches)
            detector.notes.update(entry.notes)
        case Forgetting():
            forget_activity(model.live.activity, np.uint64(entry.key))
            forget_reputation(model.learnt.reputations, np.uint64(entry.key))


def _logged(records: Array) -> bytes:
    return records.view(_logged_part(records.dtype))["logged"].tobytes()


def _restored(logged: bytes, dtype: np.dtype[Any]) -> Array:
    part = _logged_part(dtype)
    heads = np.frombuffer(logged, part["logged"])
    records = np.zeros(len(heads), dtype)
    records.view(part)["logged"] = heads
    return records


@cache
def _logged_part(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """The same record, as one opaque field. numpy is slow to copy many small ones."""
    size = dict(dtype.fields or ())[_FIRST_UNLOGGED[dtype]][1]
    return np.dtype({"names": ["logged"], "formats": [f"V{size}"], "itemsize": dtype.itemsize})
