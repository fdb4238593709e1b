"""`deciban status`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Final

import click

from pipeline import durations
from pipeline.commands import terminal
from pipeline.phrases import figure, frequency, percent

if TYPE_CHECKING:
    from pipeline.inquiry.status import Status

ESTIMATES: Final = {
    "precision": ("precision", percent),
    "recall": ("recall", percent),
    "false_alarm_rate": ("false-alarm rate", percent),
    "negative_predictive_value": ("allowed events that are good", percent),
    "false_alarms_per_catch": ("false alarms a catch", figure),
    "calibration": ("mean probability ÷ true rate", figure),
    "cost_saved": ("cost saved", percent),
}


@click.command()
@terminal.detector_option
@terminal.json_option
def status(detector: str | None, as_json: bool) -> None:
    """Show lag, labels, base rate, precision and Redis use, and what to do next."""
    from pipeline.inquiry.status import overview
    from pipeline.settings.loading import load_settings

    settings = load_settings()
    found, kafka_away = overview(settings, terminal.chosen(settings, detector))
    if as_json:
        terminal.echo_json(found)
    else:
        described = [_describe(name, one) for name, one in found.detectors.items()]
        click.echo("\n\n".join([*described, *found.warnings]))
    if kafka_away:
        raise kafka_away


def _describe(name: str, status: Status) -> str:
    from pipeline.shadow.comparing import in_words

    rows = {}
    if status.workers is not None:
        rows["workers"] = f"{status.workers}"
        rows["lag"] = f"{status.lag:,} events and {status.label_lag:,} labels"
    waiting = f"; {status.labels_waiting:,} wait for their events" if status.labels_waiting else ""
    rows["labels learnt"] = f"{status.labels_learnt:,}{waiting}"
    if status.base_rate is not None:
        rows["base rate"] = f"{percent(status.base_rate)}, or {frequency(status.base_rate)}"
        if status.shadow:
            rows[f"cheaper than {status.shadow.live}"] = in_words(status.shadow)
        else:
            rows["precision"] = "not known yet"
    for key, estimate in status.estimates.items():
        title, shown = ESTIMATES[key]
        value, low, high = map(shown, estimate.values())
        rows[title] = value if low == high else f"{value}  (90% sure: {low} to {high})"
    if status.expected_precision is not None:
        rows["precision that it expects"] = percent(status.expected_precision)
    for events, reach in (
        ("any event", status.journal_reach_seconds),
        ("an alert", status.alerts_reach_seconds),
    ):
        if reach is not None:
            rows[f"labels by id reach {events}"] = f"{durations.spoken(reach)} back"
    rows["in Redis"] = f"{status.redis_bytes / 1e6:,.1f} MB"
    width = max(map(len, rows))
    table = (f"  {key:{width}}  {value}" for key, value in rows.items())
    return "\n".join([name, *table, *(f"  → {line}" for line in status.advice)])
