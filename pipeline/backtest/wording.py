"""A backtest's result in words, for the terminal and for the page alike."""

from collections.abc import Callable
from typing import Final, NamedTuple

from pipeline.backtest.figures import FALSE_ALARM_RATES, Figures
from pipeline.backtest.summary import Summary
from pipeline.durations import spoken
from pipeline.phrases import figure, percent

_LEFT_OUT: Final = {
    "unlabelled": "have no label",
    "warm_up": "come before --measure-from",
    "too_young": "are too young to have a settled label",
}
_NOTABLE_DISORDER: Final = 0.1


class Line(NamedTuple):
    name: str
    values: list[str]  # ours, then plain naive Bayes's


def headline(summary: Summary) -> str:
    if not summary.measured:
        return "No row is left to measure."
    good = summary.measured - summary.bad
    return (
        f"Of {summary.bad:,} bad events, {summary.caught:,} were caught and {summary.missed:,}"
        f" missed. Of {good:,} good ones, {summary.false_alarms:,} raised a false alarm."
    )


def notes(summary: Summary) -> list[str]:
    delay = summary.label_delay_seconds
    when = f"{spoken(delay)} after its event" if delay else "before the next event"
    said = [
        f"{summary.rows:,} rows were replayed from an empty {summary.detector} model. Each label"
        f" was learnt {when}, unless the file dates it."
    ]
    for cause, count in summary.left_out.items():
        if count:
            said.append(f"Left out of the figures: {count:,} rows that {_LEFT_OUT[cause]}.")
    if summary.skipped:
        said.append(f"Skipped: {summary.skipped:,} rows that could not be read.")
    if summary.sorted_by_time:
        said.append("The rows were sorted by time first.")
    elif summary.out_of_order > _NOTABLE_DISORDER * summary.rows:
        said.append("The rows are not in order of time; --sort replays them in that order.")
    if summary.measured and summary.bad in (0, summary.measured):
        said.append("All the labels are the same, so there is no ranking to measure.")
    return said


def sections(summary: Summary) -> dict[str, list[Line]]:
    models: list[Figures] = [summary, *([summary.plain] if summary.plain else [])]

    def line(name: str, shown: Callable[[float], str], values: list[float | None]) -> Line:
        return Line(name, ["-" if value is None else shown(value) for value in values])

    def each(field: str) -> list[float | None]:
        return [getattr(model, field) for model in models]

    recalls = [
        line(
            f"recall at {percent(rate)} false alarms",
            percent,
            [model.recall_at_false_alarm_rate[str(rate)] for model in models],
        )
        for rate in FALSE_ALARM_RATES
        if summary.recall_at_false_alarm_rate[str(rate)] is not None
    ]
    reviews = [line("sent to review", figure, each("reviews"))] if summary.reviews else []
    nothing, rate = figure(summary.cost_of_doing_nothing), percent(summary.base_rate or 0)
    return {
        "Ranking": [
            line("area under the ROC curve", "{:.5f}".format, each("roc_auc")),
            line("average precision", "{:.4f}".format, each("average_precision")),
            *recalls,
        ],
        "Decisions": [
            line("precision", percent, each("precision")),
            line("recall", percent, each("recall")),
            line("false-alarm rate", percent, each("false_alarm_rate")),
            *reviews,
            line(f"cost (doing nothing: {nothing})", figure, each("cost")),
        ],
        "Probabilities": [
            line(f"mean probability (true rate: {rate})", percent, each("mean_probability")),
            line("calibration error", percent, each("calibration_error")),
            line("log loss", "{:.4f}".format, each("log_loss")),
        ],
    }


def rule_lines(summary: Summary) -> list[Line]:
    return [
        Line(rule.name, [f"{rule.hits:,}", percent(rule.bad / rule.hits) if rule.hits else "-"])
        for rule in summary.rules
    ]


def as_text(summary: Summary) -> str:
    rows = [Line("", ["deciban", *(["naive Bayes"] if summary.plain else [])])]
    for title, lines in sections(summary).items():
        rows += [Line(title, []), *(Line(f"  {name}", values) for name, values in lines)]
    if summary.rules:
        rows.append(Line("Rules", ["hits", "precision"]))
        rows += [Line(f"  {name}", values) for name, values in rule_lines(summary)]
    width = max(len(row.name) for row in rows)
    table = [
        (f"{name:{width}}" + "".join(f"{v:>13}" for v in values)).rstrip() for name, values in rows
    ]
    return "\n".join([headline(summary), "", *table, "", *notes(summary)])
