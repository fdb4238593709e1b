"""What a name in a condition stands for."""

from typing import Final, Literal, NamedTuple

from pipeline.intake.fields import LABEL_FIELDS, is_secret
from scoring.history.columns import MEASURES, split_name

Kind = Literal["number", "text", "truth"]
NUMBER: Final[Kind] = "number"
TEXT: Final[Kind] = "text"
TRUTH: Final[Kind] = "truth"

_HISTORY: Final = "history."
_OF_THE_EVENT: Final[dict[str, Kind]] = {
    **dict.fromkeys(("id", "user", "text", "details", "currency"), TEXT),
    **dict.fromkeys(("amount", "hour", "probability"), NUMBER),
}


class Name(NamedTuple):
    source: Literal["event", "history", "record"]
    path: str
    kind: Kind | None  # None where each record may hold another


def name_of(path: str, *, quoted: bool) -> Name:
    """A name in double quotes is always the record's own field."""
    if not quoted:
        if kind := _OF_THE_EVENT.get(path):
            return Name("event", path, kind)
        if path.startswith(_HISTORY):
            return _of_history(path.removeprefix(_HISTORY))
        if "." not in path and split_name(path):
            raise ValueError(f'write history.{path} for history, or "{path}" for a field')
    if is_secret(path):
        raise ValueError(f"{path} is named like a secret, and those are never read")
    if path in LABEL_FIELDS[:2]:
        raise ValueError(f"{path} would give the answer away, and is never read from an event")
    return Name("record", path, None)


def _of_history(column: str) -> Name:
    if not split_name(column):
        raise ValueError(
            f"history has no {column}; write an entity's name, then _{', _'.join(MEASURES)}"
        )
    return Name("history", column.lower(), NUMBER)
