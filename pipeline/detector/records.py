"""Score records: what leaves a detector."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any, Final, Literal

import msgspec
import numpy as np

from pipeline.detector.detector import Detector, Scored
from pipeline.phrases import percent
from pipeline.rules.adjustments import Adjustment
from scoring import cases as case_columns
from scoring import ragged
from scoring.cases import DECISIONS, Cases, log_odds
from scoring.odds import DECIBANS_PER_NAT, sigmoid
from scoring.ragged import Array, Ragged
from scoring.reasons import likely_kinds, strongest

MOST_REASONS: Final = 6  # pieces of evidence, besides the prior, the rules and the remainder
DIGITS: Final = 4
REMAINDER: Final = "other evidence"
_RECORDS_A_PORTION: Final = 256
_PARTS: Final = 10.0**DIGITS
_HUNDREDTHS: Final = 100 * DECIBANS_PER_NAT


class Reason(msgspec.Struct, frozen=True, gc=False):
    """One term of a score."""

    name: str
    decibans: float


class ScoreRecord(msgspec.Struct, omit_defaults=True, gc=False):
    """A scored event. `reasons` add up to `decibans`, which is 10·log10 of the posterior odds."""

    id: str
    detector: str
    user: str | None
    ts: datetime
    probability: float
    decibans: float
    decision: Literal["allow", "review", "block"]
    threshold: float
    model: int
    reasons: list[Reason] | None = None
    audit_chance: float | None = None  # on an audit sample: the chance that it had of being drawn
    kinds: dict[str, float] | None = None
    fields: dict[str, Any] | None = None


encode: Final = msgspec.json.Encoder().encode
encode_lines: Final = msgspec.json.Encoder().encode_lines


def score_records(
    detector: Detector, scored: Scored, rows: Array | None = None
) -> list[ScoreRecord]:
    """The records of some rows, or of all, without reasons."""
    events, facts = scored.events, scored.cases.facts
    ids, users = events.ids, events.users
    if rows is not None:
        facts, ids, users = facts.take(rows), ragged.take(ids, rows), ragged.take(users, rows)
    records = plain_records(detector.name, facts, ids, users)
    if keep := detector.settings.fields.keep:
        for record, row in zip(records, range(len(facts)) if rows is None else rows, strict=True):
            record.fields = {path: events.extras[path][row] for path in keep}
    return records


def plain_records(detector: str, facts: Array, ids: Ragged, users: Ragged) -> list[ScoreRecord]:
    total = log_odds(facts)
    records = list(
        map(
            ScoreRecord,
            ragged.to_strings(ids),
            [detector] * len(facts),
            [user or None for user in ragged.to_strings(users)],
            map(datetime.fromtimestamp, facts["time"].tolist(), [UTC] * len(facts)),
            np.exp(-np.logaddexp(0, -total)).tolist(),
            (total * DECIBANS_PER_NAT).round(DIGITS).tolist(),
            map(DECISIONS.__getitem__, case_columns.own_decisions(facts).tolist()),
            facts["threshold"].astype(np.float64).round(7).tolist(),
            facts["model"].tolist(),
        )
    )
    for place in facts["audited"].nonzero()[0].tolist():
        records[place].audit_chance = float(f"{facts['chance'][place]:.6g}")
    return records


def explained_records(
    detector: Detector, scored: Scored, rows: Array | None = None
) -> list[ScoreRecord]:
    """The same with reasons. Call it before the model learns anything more."""
    records = score_records(detector, scored, rows)
    cases, adjustments = scored.cases, scored.adjustments
    if rows is not None:
        cases = case_columns.take(cases, rows)
        adjustments = [Adjustment(name, on[rows], term[rows]) for name, on, term in adjustments]
    for record, reasons in zip(records, reasons_of(detector, cases, adjustments), strict=True):
        record.reasons = reasons
    if names := detector.notes.kinds:
        for record, kinds in zip(records, likely_kinds(detector.model, cases), strict=True):
            if kinds and record.decision != "allow":
                ranked = sorted(kinds.items(), key=lambda kind: -kind[1])
                record.kinds = {names[kind]: round(chance, DIGITS) for kind, chance in ranked}
    return records


def explained_lines(detector: Detector, scored: Scored) -> Iterator[bytes]:
    """A whole batch as JSON Lines, in portions whose objects stay in the processor's cache."""
    rows = np.arange(len(scored.events))
    for start in range(0, len(rows), _RECORDS_A_PORTION):
        portion = rows[start : start + _RECORDS_A_PORTION]
        yield encode_lines(explained_records(detector, scored, portion))


def reasons_of(
    detector: Detector,
    cases: Cases,
    adjustments: Sequence[Adjustment] = (),
    most: int = MOST_REASONS,
) -> list[list[Reason]]:
    """For each case the prior, the strongest evidence, the adjustments and the remainder."""
    names, terms = strongest(detector.model, cases, detector.field_names, most)
    evidence = (np.rint(terms * _HUNDREDTHS) / 100).tolist()
    priors = map(_prior_reason, cases.facts["prior"].tolist())
    totals = log_odds(cases.facts).tolist()
    explained = []
    for row, prior in enumerate(priors):
        reasons = [prior, *map(Reason, names[row], evidence[row])]
        named = sum(evidence[row], prior.decibans)
        for one in adjustments:
            if one.applies[row]:
                reasons.append(_reason(one.name, float(one.log_odds[row])))
                named += reasons[-1].decibans
        rest = totals[row] * DECIBANS_PER_NAT - named
        reasons.append(Reason(REMAINDER, round(rest * _PARTS) / _PARTS))
        explained.append(reasons)
    return explained


def _reason(name: str, term: float) -> Reason:
    # round(x, 2) goes by way of decimal text, at several times the cost.
    return Reason(name, round(term * _HUNDREDTHS) / 100)


@lru_cache(maxsize=64)
def _prior_reason(prior: float) -> Reason:
    return _reason(f"base rate {percent(sigmoid(prior))}", prior)
