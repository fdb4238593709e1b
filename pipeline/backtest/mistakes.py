"""The worst mistakes, with the reasons that they had when they were scored."""

from collections.abc import Iterable, Iterator
from typing import Final, NamedTuple

import numpy as np

from pipeline.backtest.running import Run
from pipeline.detector.detector import Scored
from pipeline.detector.records import ScoreRecord, explained_records
from pipeline.detector.replay import Replay
from pipeline.intake.batches import BAD, GOOD, Rows
from pipeline.intake.files.regrouping import some_rows
from scoring.cases import ALLOW
from scoring.ragged import Array, Ragged, take, to_strings

MOST_OF_A_KIND: Final = 6


class Mistake(NamedTuple):
    missed: bool  # or else a false alarm
    record: ScoreRecord
    text: str
    fields: dict[str, str]


def worst_rows(run: Run, counted: Array) -> Array:
    """The misses with the lowest scores, and the false alarms with the highest."""
    log_odds, allowed = run.scores.log_odds, run.scores.decisions == ALLOW
    missed = np.flatnonzero(counted & (run.labels == BAD) & allowed)
    false_alarms = np.flatnonzero(counted & (run.labels == GOOD) & ~allowed)
    worst = [
        rows[(sign * log_odds[rows]).argsort(kind="stable")[:MOST_OF_A_KIND]]
        for rows, sign in ((missed, 1), (false_alarms, -1))
    ]
    return np.sort(np.concatenate(worst))


def explain(batches: Iterable[Rows], replay: Replay, chosen: Array) -> list[Mistake]:
    """Replay once more, pausing at each chosen row: a model that has moved on has other reasons."""
    mistakes = []

    def note(scored: Scored) -> None:
        events = scored.events
        last = np.array([len(events) - 1])

        def value(column: Ragged) -> str:
            return to_strings(take(column, last))[0]

        [record] = explained_records(replay.detector, scored, last)
        amount = events.amounts[-1]
        fields = {
            "user": record.user or "",
            "amount": "" if np.isnan(amount) else f"{amount:,.2f} {value(events.currencies)}",
            **{name: value(column) for name, column in events.entities.items()},
        }
        shown = {name: text for name, text in fields.items() if text}
        mistakes.append(Mistake(record.decision == "allow", record, value(events.texts), shown))

    for rows, ends_at_chosen in _cut_after(batches, chosen):
        replay.step(rows, note if ends_at_chosen else None)
    return sorted(mistakes, key=lambda one: one.record.decibans * (1 if one.missed else -1))


def _cut_after(batches: Iterable[Rows], chosen: Array) -> Iterator[tuple[Rows, bool]]:
    for rows in batches:
        if not len(chosen):
            return
        count, start = len(rows.events), 0
        for stop in (chosen[chosen < count] + 1).tolist():
            yield some_rows(rows, np.arange(start, stop)), True
            start = stop
        if start < count:
            yield some_rows(rows, np.arange(start, count)) if start else rows, False
        chosen = chosen[chosen >= count] - count
