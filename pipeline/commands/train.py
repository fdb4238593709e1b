"""`deciban train`."""

import click

from pipeline import durations
from pipeline.commands.files import FileRequest, file_options, open_input
from pipeline.commands.terminal import echo_json, json_option, tell


@click.command()
@file_options
@click.option(
    "--label-delay",
    default="1d",
    metavar="TIME",
    help="How long a label usually takes to come, where the file does not say. Default: 1d.",
)
@json_option
def train(request: FileRequest, label_delay: str, as_json: bool) -> None:
    """Teach the model in Redis from a labelled FILE. Workers may be running."""
    import asyncio
    from collections import Counter

    from pipeline.advice import on_an_import
    from pipeline.learning import training
    from pipeline.replica.opening import open_replica
    from pipeline.replica.starting import start_if_new
    from pipeline.settings.loading import load_settings

    settings, delay = load_settings(), durations.seconds(label_delay)

    async def teach() -> Counter[str]:
        async with open_replica(settings, given.detector) as replica:
            await start_if_new(replica, settings, tell)
            return await training.train(replica, lambda key: given.rows(key, "Training"), delay)

    with open_input(request, settings) as given:
        given.require_labels()
        outcomes = asyncio.run(teach())
    bad, good = outcomes["bad"], outcomes["good"]
    known, unlabelled = outcomes["repeated"] + outcomes["overruled"], outcomes["unlabelled"]
    if as_json:
        counts = {"bad": bad, "good": good, "already_known": known, "unlabelled": unlabelled}
        echo_json({"detector": given.detector, "learnt": bad + good, **counts})
        return
    click.echo(f"{given.detector} learnt {bad + good:,} labels: {bad:,} bad and {good:,} good.")
    if known:
        click.echo(f"{known:,} rows were known already, and changed nothing.")
    if unlabelled:
        click.echo(f"{unlabelled:,} rows had no label, and count as history only.")
    if note := on_an_import(good, bad, given.settings.policy()):
        click.echo(note)
