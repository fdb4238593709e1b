"""Which field of a record plays which role."""

import re
from fnmatch import fnmatchcase
from typing import Final

import msgspec

# A field under one of these names tells the answer, so it is never taken for an entity.
LABEL_FIELDS: Final = ("label", "labelled_at", "kind")

_SECRET: Final = re.compile(
    r"(^|[^a-z])(card|user|new|old)?"
    r"(cv[vcn]2?|csc|card.?code|security.?code|card.?verification|pin|pwd"
    r"|pass(word|wd|code|phrase))"
    r".?(block|code|confirm(ation)?|hash|number|value)?($|\.)"
)
_CAMEL_HUMP: Final = re.compile(r"(?<=[a-z])(?=[A-Z])")


class Fields(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """The path of each role, with dots for nesting. An empty path turns the role off."""

    id: str = "id"
    ts: str = "ts"
    user: str = "user"
    subject: str = "subject"
    text: str | tuple[str, ...] = ("text", "memo")
    email: str = "email"
    amount: str = "amount"
    currency: str = "currency"
    bayes_factor: str = "bayes_factor"
    # Unset: in a record that has an amount, every other short field beside or below it.
    entities: tuple[str, ...] | None = None
    ignore: tuple[str, ...] = ()  # like `entities`, it takes patterns such as "device.*"
    keep: tuple[str, ...] = ()  # copied into alerts
    verbatim: tuple[str, ...] = ()  # long numbers in these fields are not card numbers
    tested: tuple[str, ...] = ()  # what the rules read; the detector's settings fill it in

    @property
    def also_read(self) -> tuple[str, ...]:
        return self.keep + self.tested

    def paths(self, role: str) -> tuple[str, ...]:
        given: str | tuple[str, ...] = getattr(self, role)
        return tuple(filter(None, (given,) if isinstance(given, str) else given))


ROLES: Final = (
    "id",
    "ts",
    "user",
    "subject",
    "text",
    "email",
    "amount",
    "currency",
    "bayes_factor",
)


def is_secret(path: str) -> bool:
    """Whether a field's name says that it holds a card code, a PIN or a password."""
    return _SECRET.search(_CAMEL_HUMP.sub("_", path).lower()) is not None


def role_of(fields: Fields, path: str) -> str:
    """One of `ROLES`, or "entity", "possible entity", "secret" or "ignored"."""
    if is_secret(path):
        return "secret"
    if _matches(path, fields.ignore):
        return "ignored"
    if path == fields.email and path in (fields.entities or ()):
        return "entity"
    for role in ROLES:
        if path in fields.paths(role):
            return role
    leaf = path.rpartition(".")[2].lower()
    if fields.entities is not None:
        named = path in fields.entities and leaf != "label"
        matched = _matches(path, fields.entities) and leaf not in LABEL_FIELDS
        return "entity" if named or matched else "ignored"
    beside_amount = fields.amount and path.startswith(envelope_of(fields))
    return "possible entity" if beside_amount and leaf not in LABEL_FIELDS else "ignored"


def is_read(fields: Fields, path: str) -> bool:
    role = role_of(fields, path)
    return role != "secret" and (role != "ignored" or path in fields.also_read)


def is_entered(fields: Fields, path: str) -> bool:
    """Whether an object at `path` may hold a field that is read."""
    named = [*(name for role in ROLES for name in fields.paths(role)), *fields.also_read]
    if any(name.startswith(f"{path}.") for name in [*named, *(fields.entities or ())]):
        return True
    patterns = any("*" in name for name in fields.entities or ())
    return patterns or role_of(fields, path) == "possible entity"


def entity_name(fields: Fields, path: str) -> str:
    """The name without its envelope or capitals, so that a table's export matches its topic."""
    return path.removeprefix(envelope_of(fields)).lower()


def envelope_of(fields: Fields) -> str:
    """What the paths beside the amount start with, such as "after."."""
    return fields.amount[: fields.amount.rfind(".") + 1]


def _matches(path: str, patterns: tuple[str, ...]) -> bool:
    return path in patterns or any(fnmatchcase(path, pattern) for pattern in patterns)
