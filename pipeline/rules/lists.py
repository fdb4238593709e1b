"""Allow and block lists of users, entities and link hosts."""

from itertools import chain
from typing import Final

import numpy as np

from pipeline.detector.notes import Notes
from pipeline.intake.batches import Events
from pipeline.rules.adjustments import Adjustment, force
from pipeline.rules.links import domains_of, linked_hosts
from scoring import ragged
from scoring.building import entity_keys
from scoring.cases import ALLOW, BLOCK, USER, Cases
from scoring.ragged import Array

HOST_FIELD: Final = "link host"
BLOCK_LIST: Final = "block list"
ALLOW_LIST: Final = "allow list"


def apply_lists(
    notes: Notes, key: np.uint64, events: Events, cases: Cases, now: float
) -> list[Adjustment]:
    """Blocking comes first. Entries expire by the clock, since a sender may choose its `ts`."""
    mentions, facts, adjustments = cases.mentions, cases.facts, []

    def impose(name: str, rows: Array, decision: int) -> None:
        if len(rows):
            applies = np.zeros(len(facts), bool)
            applies[rows] = True
            adjustments.append(force(facts, name, applies, decision))

    for title, register, decision in (
        (BLOCK_LIST, notes.blocked, BLOCK),
        (ALLOW_LIST, notes.allowed, ALLOW),
    ):
        register.drop_expired(now)
        if not register.moments:
            continue
        listed = np.flatnonzero(register.covers(mentions.data["key"], now))
        if len(listed):
            rows = mentions.offsets.searchsorted(listed, side="right") - 1
            is_user = mentions.data["kind"][listed] == USER
            impose(f"{title}: user", rows[is_user], decision)
            impose(f"{title}: entity", rows[~is_user], decision)
        if decision == BLOCK and (len(events.texts.data) or len(events.details.data)):
            impose(f"{title}: link", _rows_with_blocked_links(notes, key, events, now), BLOCK)
    return adjustments


def _rows_with_blocked_links(notes: Notes, key: np.uint64, events: Events, now: float) -> Array:
    """An allowed host only makes an exception to a blocked domain: anyone can mention it."""
    hosts = linked_hosts(events)
    if not hosts:
        return np.zeros(0, np.int64)
    domains, rows = [*map(domains_of, hosts)], [*hosts.values()]
    keys = entity_keys(key, HOST_FIELD, ragged.from_strings([*chain(*domains)]))
    owners = np.repeat(np.arange(len(hosts)), [*map(len, domains)])
    blocked = notes.blocked.covers(keys, now)
    listed = np.flatnonzero(blocked | notes.allowed.covers(keys, now))
    listed_hosts, most_exact = np.unique(owners[listed], return_index=True)
    blocked_hosts = listed_hosts[blocked[listed[most_exact]]].tolist()
    return np.array([row for host in blocked_hosts for row in rows[host]], np.int64)
