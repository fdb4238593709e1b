"""One backtest of one file, from its rows to its figures, its scores and its report."""

from collections.abc import Iterable, Iterator
from typing import IO, Final, NamedTuple

import numpy as np

from pipeline.backtest import mistakes, ordering
from pipeline.backtest.charts import charts_of
from pipeline.backtest.running import Run, new_detector, run
from pipeline.backtest.summary import Measured, Summary, measure, summarize
from pipeline.detector.detector import Scored
from pipeline.detector.records import encode_lines, score_records
from pipeline.detector.replay import Replay
from pipeline.errors import BadInput
from pipeline.intake.batches import Rows
from pipeline.intake.cards import without_digests
from pipeline.intake.files.inputs import Input
from pipeline.intake.times import read_time
from scoring.ragged import Array

_CARD_KEY: Final = b"backtest"  # no secret, so its digests are never written out
_SLACK_SHARE, _LEAST_SLACK_SECONDS = 0.01, 60


class Choices(NamedTuple):
    delay: float = 0.0
    measure_from: str = "1"  # a row's number, or a time
    sort: bool = False
    baseline: bool = True


class Backtest:
    def __init__(self, given: Input, choices: Choices) -> None:
        self._given, self._choices = given, choices
        self._timed = given.file.has(given.roles.fields, "ts")
        self._sorted: list[Rows] | None = None
        by_time = not choices.measure_from.isdecimal()
        if by_time and np.isnan(read_time(choices.measure_from)):
            raise BadInput("--measure-from takes a row's number, or a time such as 2027-01-02")
        if not self._timed and (choices.delay or choices.sort or by_time):
            advice = "--label-delay, --sort and a date need one: name it with --map ts=COLUMN"
            raise given.file.lacks("time column", advice)

    def run(self, scores: IO[bytes] | None) -> Summary:
        """Writes a score record for each row to `scores`, which must be able to seek."""
        given, delay = self._given, self._choices.delay
        self._run = self._replay_in_order(scores)
        if not len(self._run.labels):
            raise BadInput(f"{given.file.name} has no rows")
        self._measured: Measured = measure(self._run, given.settings.policy(), delay, self._early())
        return summarize(
            self._run,
            self._measured,
            detector=given.detector,
            delay=delay,
            was_sorted=self._sorted is not None,
            skipped=given.file.skipped,
        )

    def report(self, summary: Summary) -> bytes:
        from pipeline.backtest.report import render  # jinja2 is slow to import

        worst = mistakes.worst_rows(self._run, self._measured.rows)
        batches = self._sorted or self._batches("Explaining")
        explained = mistakes.explain(batches, self._new_replay(), worst)
        title = self._given.file.name.rstrip("/").rpartition("/")[2]
        page = render(title, summary, charts_of(self._measured), explained, self._timed)
        return without_digests(page.encode(errors="replace"))

    def _replay_in_order(self, scores: IO[bytes] | None) -> Run:
        given, delay = self._given, self._choices.delay
        if not self._choices.sort:
            batches = self._batches("Replaying")
            if delay or given.roles.labelled_at in given.file.table.sample:
                slack = max(_SLACK_SHARE * delay, _LEAST_SLACK_SECONDS)
                batches = ordering.in_order(batches, slack)
            try:
                return self._replay(batches, scores)
            except ordering.OutOfOrder:
                del batches  # ends its progress bar
        self._sorted, order = ordering.sorted_by_time(self._batches("Sorting"))
        if scores is None:
            return self._replay(self._sorted, None)
        scores.seek(0)
        replayed = self._replay(self._sorted, scores)
        scores.truncate()
        scores.seek(0)
        lines = scores.readlines()
        scores.seek(0)
        scores.writelines(lines[row] for row in order.argsort())
        return replayed

    def _replay(self, batches: Iterable[Rows], scores: IO[bytes] | None) -> Run:
        ours = self._new_replay()

        def write(scored: Scored) -> None:
            if scores:
                scores.write(without_digests(encode_lines(score_records(ours.detector, scored))))

        given = self._given
        wanted = self._choices.baseline and given.settings.model != "plain"
        plain = new_detector(given.detector, given.settings, plain=True) if wanted else None
        return run(batches, ours, plain, write)

    def _new_replay(self) -> Replay:
        return Replay(new_detector(self._given.detector, self._given.settings), self._choices.delay)

    def _batches(self, doing: str) -> Iterator[Rows]:
        given = self._given
        return given.shown(given.file.rows(given.roles, _CARD_KEY, untimed_at=0.0), doing)

    def _early(self) -> Array:
        start, times = self._choices.measure_from, self._run.times
        return (
            np.arange(len(times)) + 1 < float(start)
            if start.isdecimal()
            else times < read_time(start)
        )
