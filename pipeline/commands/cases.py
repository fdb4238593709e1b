"""`deciban explain`, `user` and `forget`: the commands about one event or one user."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, TypeVar

import click

from pipeline.commands import terminal
from pipeline.errors import Failure
from pipeline.phrases import frequency, percent

if TYPE_CHECKING:
    from pipeline.replica.replica import Replica

Answer = TypeVar("Answer")
SHOWN_CHARACTERS = 300


def _ask_each(
    detector: str | None, ask: Callable[[Replica], Awaitable[Answer | None]]
) -> dict[str, Answer]:
    """The answers of the detectors that have a model, and something to say."""
    import asyncio

    from pipeline.replica.opening import open_replica
    from pipeline.settings.loading import load_settings

    settings, answers = load_settings(), {}

    async def ask_all() -> None:
        for name in terminal.chosen(settings, detector):
            async with open_replica(settings, name) as replica:
                if await replica.store.summary() and (answer := await ask(replica)) is not None:
                    answers[name] = answer

    asyncio.run(ask_all())
    return answers


def _shown(name: str) -> str:
    from pipeline.intake.cards import hide_cards

    return repr(hide_cards(name))


@click.command()
@click.argument("event_id", metavar="ID")
@terminal.detector_option
@terminal.json_option
def explain(event_id: str, detector: str | None, as_json: bool) -> None:
    """Show why an event got its decision, term by term."""
    from pipeline.inquiry import cases

    found = _ask_each(detector, lambda replica: cases.explain(replica, event_id))
    if not found:
        raise Failure(
            f"no event {_shown(event_id)} is in the journal; `status` shows how far back it goes"
        )
    first, *others = found.values()
    if others:
        terminal.tell(f"--detector picks among {', '.join(found)}, which all have it")
    record = first.record
    if not first.exact:
        terminal.tell("The model has learnt since: the sum is as scored, the pieces as of now.")
    if as_json:
        terminal.echo_json(record)
        return
    click.echo(terminal.headline(record))
    if first.text:
        click.echo(f"  “{terminal.printable(first.text[:SHOWN_CHARACTERS])}”")
    click.echo(terminal.running_sum(record.reasons or ()))
    click.echo(
        f"Of events like it, {frequency(record.probability)} are bad. "
        f"The costs call for an alert above {percent(record.threshold)}."
    )


@click.command()
@click.argument("name", metavar="ID")
@terminal.detector_option
@terminal.json_option
def user(name: str, detector: str | None, as_json: bool) -> None:
    """Show a user's posterior, and what it rests on."""
    from pipeline.inquiry import cases

    async def ask(replica: Replica) -> cases.Belief | None:
        return cases.belief_in(await replica.refresh(), name)

    beliefs = _ask_each(detector, ask)
    if not beliefs:
        raise Failure(f"nothing is known of the user {_shown(name)}")
    if as_json:
        terminal.echo_json({"detectors": beliefs})
        return
    for belief in beliefs.values():
        shown = terminal.printable(belief.user)
        click.echo(f"{belief.detector}: {shown}'s next event is bad at {percent(belief.posterior)}")
        click.echo(terminal.running_sum(belief.reasons))
        click.echo(f"  {belief.bad_labels:g} of {belief.labels:g} labels are bad, after fading")
        if belief.account_label is not None:
            click.echo(f"  the account is labelled {'bad' if belief.account_label else 'good'}")
        if belief.last_seen:
            seen = f"{belief.last_seen:%Y-%m-%d %H:%M} UTC"
            click.echo(f"  last seen {seen}, after about {belief.events_today:g} events in a day")


@click.command()
@click.argument("name", metavar="ID")
@terminal.detector_option
@terminal.json_option
def forget(name: str, detector: str | None, as_json: bool) -> None:
    """Erase a user's posterior, activity and stored events, from Redis and every worker."""
    from pipeline.learning import forgetting
    from pipeline.learning.lease import as_learner

    async def erase(replica: Replica) -> int:
        async with as_learner(replica) as learner:
            return await forgetting.forget(learner, name)

    erased = _ask_each(detector, erase)
    if not erased:
        raise Failure("no detector has a model in this Redis, so there is nothing to forget")
    if as_json:
        terminal.echo_json({"rows_erased": erased})
        return
    for of, rows in erased.items():
        click.echo(f"{of} has forgotten {_shown(name)}, and erased {rows:,} rows.")
