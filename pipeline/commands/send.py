"""`deciban send`: a file's events or labels, onto their topic."""

from __future__ import annotations

from functools import cache, partial
from typing import TYPE_CHECKING

import click

from pipeline.commands.files import FileRequest, file_options, open_input
from pipeline.commands.terminal import echo_json, json_option, tell
from pipeline.errors import Failure
from state.errors import StoreError

if TYPE_CHECKING:
    from pipeline.settings.service import Settings


@click.command()
@file_options
@click.option("--labels", is_flag=True, help="Send the labels instead. --label implies it.")
@click.option("--source", metavar="NAME", help="Where the labels are from, such as report.")
@click.option("--unmasked", is_flag=True, help="Put card numbers on the topic as they are.")
@json_option
def send(
    request: FileRequest, labels: bool, source: str | None, unmasked: bool, as_json: bool
) -> None:
    """Put the events in FILE on the detector's topic, keyed by user."""
    from pipeline.intake.files.outgoing import event_records, label_records
    from pipeline.settings.loading import load_settings
    from pipeline.stream.uploading import upload

    labels = labels or request.options["label"] is not None
    if source and not labels:
        raise click.UsageError("--source goes with --labels")
    settings = load_settings()
    with open_input(request, settings, events=not labels) as given:
        topics = settings.topics(given.detector)
        card_key = None if unmasked else cache(partial(_card_key, settings, given.detector))
        if labels:
            given.require_labels()
            what, topic, batches = "labels", topics.labels, label_records(given, card_key, source)
        else:
            what, topic, batches = "events", topics.events[0], event_records(given, card_key)
        sent = upload(settings, given.detector, topic, given.shown(batches, "Sending"))
    if as_json:
        echo_json({"sent": sent, "skipped": given.file.skipped, "topic": topic})
    else:
        click.echo(f"Sent {sent:,} {what} to {topic}.")


def _card_key(settings: Settings, name: str) -> bytes:
    """The model's own, so that a card keeps one history however it arrives."""
    import asyncio

    from pipeline.replica.opening import open_replica
    from pipeline.replica.starting import start_if_new

    async def load() -> bytes:
        async with open_replica(settings, name) as replica:
            await start_if_new(replica, settings, tell)
            return (await replica.refresh()).card_key

    try:
        return asyncio.run(load())
    except StoreError as failure:
        raise Failure(
            "the file holds card numbers, and masking them takes the model's key (--unmasked "
            f"sends them as they are): {failure}"
        ) from None
