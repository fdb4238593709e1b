"""`deciban list`: the allow and block lists."""

from __future__ import annotations

import math
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any, TextIO, TypeVar

import click

from pipeline import durations
from pipeline.commands import terminal
from pipeline.errors import BadInput, Failure

if TYPE_CHECKING:
    from pipeline.replica.replica import Replica
    from pipeline.rules.listing import Which

Answer = TypeVar("Answer")
Command = TypeVar("Command", bound=Callable[..., Any])

_for_option = click.option(
    "--for", "length", metavar="TIME", help="Such as 7d. [default: for good]"
)


def _entries(command: Command) -> Command:
    for parameter in (
        terminal.json_option,
        terminal.detector_option,
        click.option("--file", type=click.File(encoding="utf-8-sig"), help="One value a line."),
        click.argument("values", nargs=-1),
        click.argument("field"),
    ):
        command = parameter(command)
    return command


@click.group("list")
def lists() -> None:
    """Allow or block users, entities and link hosts, on every worker at once.

    FIELD is `user`, `host`, or the name of an entity such as `device`.
    """


@lists.command()
@_entries
@_for_option
def block(**given: Any) -> None:
    """Block every event that has one of the VALUES. A host takes its subdomains with it."""
    _change("blocked", **given)


@lists.command()
@_entries
@_for_option
def allow(**given: Any) -> None:
    """Allow a user's or an entity's events. A host is only spared its domain's block."""
    _change("allowed", **given)


@lists.command()
@_entries
def remove(**given: Any) -> None:
    """Take the VALUES off both lists."""
    _change(None, length=None, **given)


@lists.command()
@click.argument("field")
@click.argument("value")
@terminal.detector_option
@terminal.json_option
def test(field: str, value: str, detector: str | None, as_json: bool) -> None:
    """Say whether a value is on a list, and until when."""
    from pipeline.rules import listing

    async def ask(replica: Replica) -> listing.Listed | None:
        return listing.look_up(await replica.refresh(), field, value)

    found = _ask_each(detector, field, ask)
    if as_json:
        terminal.echo_json({"detectors": found})
        return
    for name, one in found.items():
        if one is None:
            click.echo(f"{name}: on no list")
            continue
        until = f"until {one.until:%Y-%m-%d %H:%M:%S} UTC" if one.until else "for good"
        click.echo(f"{name}: {terminal.printable(one.entry)} is {one.list} {until}")


@lists.command()
@terminal.detector_option
@terminal.json_option
def show(detector: str | None, as_json: bool) -> None:
    """Count the entries. They are stored as hashes, so ask about one with `list test`."""
    from pipeline.rules import listing

    async def ask(replica: Replica) -> dict[Which, listing.Size]:
        return listing.sizes(await replica.refresh())

    found = _ask_each(detector, listing.HOST, ask)
    if as_json:
        terminal.echo_json({"detectors": found})
        return
    for name, sizes in found.items():
        parts = (
            f"{n.entries:,} {which} ({n.expiring:,} will expire)" for which, n in sizes.items()
        )
        click.echo(f"{name}: {', '.join(parts)}")


def _change(
    onto: Which | None,
    field: str,
    values: tuple[str, ...],
    file: TextIO | None,
    length: str | None,
    detector: str | None,
    as_json: bool,
) -> None:
    from pipeline.rules import listing

    seconds = math.inf if length is None else durations.seconds(length)
    try:
        given = [*filter(None, (*values, *map(str.strip, file or ())))]
        "".join(given).encode()
    except UnicodeError:
        raise BadInput("the values are not UTF-8") from None
    if not given:
        raise BadInput("name at least one value, or a --file of them")
    counts = _ask_each(
        detector, field, lambda one: listing.change(one, field, given, onto, seconds)
    )
    if as_json:
        terminal.echo_json({"changed": counts})
        return
    for name, count in counts.items():
        click.echo(f"{name}: {count:,} {onto or 'removed'}{f' for {length}' if length else ''}")


def _ask_each(
    detector: str | None, field: str, ask: Callable[[Replica], Awaitable[Answer]]
) -> dict[str, Answer]:
    """Of the detector that is named, or of each live one that has a model and knows the field."""
    import asyncio

    from pipeline.replica.opening import open_replica
    from pipeline.rules.listing import can_hold
    from pipeline.settings.loading import load_settings

    settings, answers, stored = load_settings(), {}, []
    if detector and (live := settings.detector(detector).shadow_of):
        raise BadInput(f"{detector} is a shadow, and follows the lists of {live}")

    async def ask_all() -> None:
        for name in terminal.chosen(settings, detector):
            async with open_replica(settings, name) as replica:
                if detector or (not replica.settings.shadow_of and await replica.store.summary()):
                    stored.append(name)
                    if detector or can_hold(await replica.refresh(), field):
                        answers[name] = await ask(replica)

    asyncio.run(ask_all())
    if not stored:
        raise Failure("no detector has a model yet. Run `deciban train FILE` or `deciban run`")
    if not answers:
        raise BadInput(f"no event has had an entity {field!r}; if one will, add --detector NAME")
    return answers
