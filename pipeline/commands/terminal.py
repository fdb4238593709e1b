"""What the commands share in how they ask and answer."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from pipeline.phrases import percent, strength

if TYPE_CHECKING:
    from pipeline.detector.records import Reason, ScoreRecord
    from pipeline.settings.service import Settings

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
detector_option = click.option("--detector", metavar="NAME", help="Only this detector.")


def chosen(settings: Settings, detector: str | None) -> list[str]:
    if detector is None:
        return list(settings.detectors)
    settings.detector(detector)
    return [detector]


def echo_json(answer: object) -> None:
    import msgspec

    click.echo(msgspec.json.encode(answer))


def tell(remark: str) -> None:
    """For what is no part of the result."""
    click.echo(remark, err=True)


def printable(text: str) -> str:
    """Users' text with its control characters spelt out, so that it cannot drive the terminal."""
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in text)


def headline(record: ScoreRecord) -> str:
    colour = {"allow": "green", "review": "yellow", "block": "red"}[record.decision]
    user = f" from {printable(record.user)}" if record.user else ""
    return (
        f"{click.style(record.decision.upper(), colour, bold=True)}  {record.detector} "
        f"{printable(record.id)}{user}  {percent(record.probability)}  {record.decibans:+.1f} dB"
    )


def alert(record: ScoreRecord) -> str:
    terms = (f"  {one.decibans:+7.1f}  {printable(one.name)}" for one in record.reasons or ())
    return "\n".join([headline(record), *terms])


def running_sum(reasons: Sequence[Reason]) -> str:
    """The prior, then each term with the probability that it leads to."""
    names = [printable(reason.name) for reason in reasons]
    width, total = max(map(len, names)), 0.0
    lines = [f"  {'':{width}}  {'dB':>7}  {'so far':>8}"]
    for place, (name, reason) in enumerate(zip(names, reasons, strict=True)):
        total += reason.decibans
        so_far = percent(1 / (1 + 10 ** min(-total / 10, 300)))
        words = strength(reason.decibans) if place else "the prior"
        lines.append(f"  {name:{width}}  {reason.decibans:+7.1f}  {so_far:>8}  {words}")
    return "\n".join(lines)
