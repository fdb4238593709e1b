"""Gives a file's columns their roles: by --map, by the detector's settings, or by their names."""

import difflib
import re
from collections.abc import Mapping, Sequence
from typing import Any, Final

import msgspec

from pipeline.errors import BadInput
from pipeline.intake.cards import hide_cards
from pipeline.intake.fields import LABEL_FIELDS, ROLES, Fields
from pipeline.intake.verdicts import is_bad

Sample = Mapping[str, Sequence[Any]]

# Best first, in small letters and with no separators.
_OBVIOUS: Final = {
    "id": "id eventid messageid msgid commentid transactionid txid txnid transid transnum",
    "ts": "ts timestamp datetime eventtime createdat txdatetime transactiondate transactiontime"
    " transdatetranstime sentat created date time",
    "user": "user userid customerid customer accountid account sender senderid author authorid"
    " username from",
    "subject": "subject",
    "text": "text memo message body content comment msg sms emailtext messagetext commenttext",
    "email": "email",
    "amount": "amount amt txamount txnamount transactionamount transactionamt",
    "currency": "currency currencycode ccy",
    "bayes_factor": "bayesfactor",
    "label": "label isfraud isspam fraud spam txfraud fraudulent class target ischargeback"
    " chargeback hascbk spamham",
    "labelled_at": "labelledat labeledat",
    "kind": "kind labelkind",
}
_SEVERAL: Final = ("text", "entity", "ignore")
_MAPPABLE: Final = (*ROLES, *LABEL_FIELDS, "entity", "ignore")
_UNNAMED: Final = re.compile(r"Unnamed: \d+|__index_level_\d+__|column\d+")
_MOST_LISTED: Final = 20


class Roles(msgspec.Struct, frozen=True):
    fields: Fields
    label: str
    labelled_at: str
    kind: str


def assign_roles(sample: Sample, mapping: Sequence[tuple[str, str]], settings: Fields) -> Roles:
    given = _given(sample, mapping)
    taken = {name for names in given.values() for name in names}
    taken |= {*settings.ignore, *(settings.entities or ())}
    preset = {role: settings.paths(role) for role in ROLES} | {one: (one,) for one in LABEL_FIELDS}
    chosen = dict(given)
    for role, paths in preset.items():
        free = [path for path in paths if path not in taken]
        if role not in chosen and (not paths or any(path in sample for path in free)):
            chosen[role] = free
            taken.update(free)
    for role in preset:
        if role not in chosen and (name := _obvious(role, sample, taken)):
            chosen[role] = [name]
            taken.add(name)
    if not {"text", "email", "amount", "subject"} & chosen.keys():
        chosen |= _by_content(sample, chosen, taken)
    taken |= {name for names in chosen.values() for name in names}
    # A field that the sample lacks may yet turn up further on.
    for role, paths in preset.items():
        chosen.setdefault(role, [path for path in paths if path not in taken])

    one = {role: "".join(chosen[role][:1]) for role in preset if role != "text"}
    about_label = [one.pop(role) for role in LABEL_FIELDS]
    unnamed = [name for name in sample if _UNNAMED.fullmatch(name) and name not in taken]
    fields = msgspec.structs.replace(
        settings,
        **one,
        text=tuple(chosen["text"]),
        entities=tuple(given["entity"]) if "entity" in given else settings.entities,
        ignore=(*settings.ignore, *given.get("ignore", ()), *filter(None, about_label), *unnamed),
    )
    return Roles(fields, *about_label)


def listed(sample: Sample) -> str:
    """The column names, fit for a message. In a file with no header they are values."""
    names = [repr(hide_cards(name)[:40]) for name in sample]
    return ", ".join(names[:_MOST_LISTED]) + (", ..." if len(names) > _MOST_LISTED else "")


def roles_named(names: Sequence[str]) -> int:
    """For how many roles a row has an obvious name. A label's spelling may be a value."""
    plain = {_plain(name) for name in names if is_bad(name) is None}
    return sum(not plain.isdisjoint(spellings.split()) for spellings in _OBVIOUS.values())


def _given(sample: Sample, mapping: Sequence[tuple[str, str]]) -> dict[str, list[str]]:
    given: dict[str, list[str]] = {}
    for role, column in mapping:
        if role not in _MAPPABLE:
            raise BadInput(f"--map: {role!r} is not a role; choose from {', '.join(_MAPPABLE)}")
        if role in given and role not in _SEVERAL:
            raise BadInput(f"--map: {role} is given twice")
        given.setdefault(role, []).extend([_find(sample, column)] if column else [])
    return given


def _find(sample: Sample, column: str) -> str:
    alike = [name for name in sample if _plain(name) == _plain(column)]
    if column in sample or len(alike) == 1:
        return column if column in sample else alike[0]
    close = difflib.get_close_matches(column, list(sample), n=1)
    advice = (
        f"did you mean {hide_cards(close[0])!r}?" if close else f"the columns are {listed(sample)}"
    )
    raise BadInput(f"--map: there is no column {column!r}; {advice}")


def _obvious(role: str, sample: Sample, taken: set[str]) -> str | None:
    free = {_plain(name): name for name in reversed(list(sample)) if name not in taken}
    for spelling in _OBVIOUS[role].split():
        name = free.get(spelling)
        # "class" and "target" have other meanings too.
        if name and (spelling not in ("class", "target") or _holds_labels(sample[name])):
            return name
    return None


def _by_content(
    sample: Sample, chosen: Mapping[str, list[str]], taken: set[str]
) -> dict[str, list[str]]:
    """For a file whose names say nothing: a label beside a text, or a bare list of ids."""
    most = max(map(len, sample.values()), default=0)
    free = [name for name in sample if name not in taken and 2 * len(sample[name]) > most]
    if list(sample) == free == ["column1"]:
        return {"id": free}
    labels = [] if "label" in chosen else [one for one in free if _holds_labels(sample[one])]
    texts = [one for one in free if 2 * sum(" " in str(value) for value in sample[one]) > most]
    found = {"label": labels, "text": [] if "id" in chosen else texts}
    return {role: names for role, names in found.items() if len(names) == 1}


def _holds_labels(values: Sequence[Any]) -> bool:
    return bool(values) and all(is_bad(value) is not None for value in values)


def _plain(name: str) -> str:
    return re.sub(r"[\s_/-]", "", name).lower()
