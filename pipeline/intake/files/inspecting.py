"""What a file's first rows show: each column's role, and what may mislead."""

from collections import Counter
from typing import Any, Final

import msgspec
import numpy as np

from pipeline.intake.batches import BAD, GOOD, NO_LABEL
from pipeline.intake.cards import hide_cards
from pipeline.intake.fields import ROLES, Fields, entity_name, role_of
from pipeline.intake.files.leaks import leak_in, separates
from pipeline.intake.files.naming import Roles
from pipeline.intake.files.reading import InputFile
from pipeline.intake.scrubbing import scrub

MOST_ROWS: Final = 50_000
_MOST_BYTES: Final = 16_000_000  # of text
_EXAMPLE_LETTERS: Final = 40
_MOST_PROBLEMS: Final = 5


class Column(msgspec.Struct, frozen=True):
    name: str
    role: str
    example: str
    leak: str | None


class Inspection(msgspec.Struct, frozen=True):
    form: str
    detector: str | None
    rows: int  # that were looked at and could be read
    whole: bool
    labels: dict[str, int]
    sorted_by_label: bool
    columns: list[Column]
    bad_rows: int
    problems: list[str]
    settings: dict[str, Any]  # the `fields` table that reads the same records from a topic


def inspect_file(file: InputFile, roles: Roles, detector: str | None) -> Inspection:
    problems: list[str] = []
    file.options = msgspec.structs.replace(file.options, skip_bad_rows=True)
    file.on_skip = problems.append
    names = tuple(file.table.sample)
    fields = roles.fields
    keeping = msgspec.structs.replace(roles, fields=msgspec.structs.replace(fields, keep=names))

    values: dict[str, list[Any]] = {name: [] for name in names}
    labels: list[int] = []
    entities: set[str] = set()
    size, whole = 0, True
    for rows in file.rows(keeping, b"") if file.has_events(fields) else ():
        labels += rows.labels.tolist()
        entities |= rows.events.entities.keys()
        for name in names:
            values[name] += rows.events.extras[name]
        size += len(rows.events.texts.data)
        if len(labels) >= MOST_ROWS or size >= _MOST_BYTES:
            whole = False
            break

    known = np.flatnonzero(np.array(labels) != NO_LABEL)
    bad, counts = np.array(labels)[known] == BAD, Counter(labels)
    columns = []
    for name in names:
        role = _role(roles, name, entities)
        leak = None
        if role not in ("label", "labelled_at", "kind", "secret"):
            labelled = [values[name][row] for row in known]
            leak = leak_in(labelled, bad, only_gaps=role in ("text", "subject", "email"))
        example = "" if role == "secret" else _example(file.table.sample[name])
        columns.append(Column(hide_cards(name), role, example, leak))
    return Inspection(
        form=file.table.form,
        detector=detector,
        rows=len(labels),
        whole=whole,
        labels={"bad": counts[BAD], "good": counts[GOOD], "none": counts[NO_LABEL]},
        sorted_by_label=separates(known, bad),
        columns=columns,
        bad_rows=len(problems),
        problems=problems[:_MOST_PROBLEMS],
        settings=_unusual_paths(fields, names),
    )


def _role(roles: Roles, name: str, entities: set[str]) -> str:
    about_label = {roles.label: "label", roles.labelled_at: "labelled_at", roles.kind: "kind"}
    role = about_label.get(name) or role_of(roles.fields, name)
    if role in ("possible entity", "email") and entity_name(roles.fields, name) in entities:
        return "entity"
    return "ignored" if role == "possible entity" else role


def _example(sample: list[Any]) -> str:
    text = hide_cards(str(scrub(sample[0], None))) if sample else ""
    return text if len(text) <= _EXAMPLE_LETTERS else f"{text[: _EXAMPLE_LETTERS - 3]}..."


def _unusual_paths(fields: Fields, names: tuple[str, ...]) -> dict[str, Any]:
    unusual: dict[str, Any] = {}
    for role in ROLES:
        paths = [path for path in fields.paths(role) if path in names]
        if set(paths) - set(Fields().paths(role)):
            unusual[role] = paths[0] if len(paths) == 1 else paths
    return unusual | ({"entities": fields.entities} if fields.entities else {})
