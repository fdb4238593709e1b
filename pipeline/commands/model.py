"""`deciban model`: backup, rollback, and what the model has learnt."""

from pathlib import Path

import click

from pipeline.commands import terminal
from pipeline.errors import BadInput, Failure
from pipeline.phrases import strength

_which = click.option("--detector", metavar="NAME", help="Needed where several have learnt.")


@click.group()
def model() -> None:
    """Export, import, reset and look into a model."""


@model.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@_which
@terminal.json_option
def export(file: Path, detector: str | None, as_json: bool) -> None:
    """Write the model and its ledger to FILE. It holds hashes, and no text."""
    import asyncio
    import tempfile

    from pipeline.learning.lease import as_learner
    from pipeline.replica.backup import write_backup
    from pipeline.replica.opening import only_trained, open_replica
    from pipeline.settings.loading import load_settings

    settings = load_settings()

    async def write() -> tuple[str, int]:
        name = detector or await only_trained(settings)
        async with open_replica(settings, name) as replica, as_learner(replica) as _:
            # A draft beside it, so that a failure leaves an older backup whole.
            with tempfile.TemporaryDirectory(dir=file.parent) as folder:
                draft = Path(folder, "draft")
                draft.touch(0o600)
                with draft.open("wb") as opened:
                    await write_backup(replica, opened)
                draft.replace(file)
            return name, int((await replica.refresh()).model.learnt.label_count[0])

    try:
        name, labels = asyncio.run(write())
    except OSError as error:
        raise BadInput(f"cannot write {file}: {error.strerror}") from None
    _report(as_json, name, labels, f"Wrote {name}, with {labels:,} labels, to {file}.")


@model.command("import")
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--detector", metavar="NAME", help="By default, the one that FILE came from.")
@terminal.json_option
def import_(file: Path, detector: str | None, as_json: bool) -> None:
    """Replace the model with the one in FILE, at once for every worker."""
    import asyncio

    from pipeline.replica.backup import install, read_backup
    from pipeline.replica.opening import open_replica
    from pipeline.settings.loading import load_settings

    settings = load_settings()
    backup = read_backup(file, settings, detector)

    async def replace() -> None:
        async with open_replica(settings, backup.name) as replica:
            await install(replica, backup.detector, backup.ledger)

    asyncio.run(replace())
    labels = int(backup.detector.model.learnt.label_count[0])
    _report(as_json, backup.name, labels, f"{backup.name} now has {file}, with {labels:,} labels.")


@model.command()
@click.option("--detector", metavar="NAME", required=True)
@click.confirmation_option(prompt="Discard all that it has learnt?")
@terminal.json_option
def reset(detector: str, as_json: bool) -> None:
    """Start a detector again from an empty model. Its place in the topics is kept."""
    import asyncio

    from pipeline.replica.backup import install
    from pipeline.replica.opening import open_replica
    from pipeline.settings.loading import load_settings

    async def replace() -> None:
        async with open_replica(load_settings(), detector) as replica:
            await install(replica, None, [])

    asyncio.run(replace())
    _report(as_json, detector, 0, f"{detector} now has an empty model.")


@model.command()
@click.option("--top", type=click.IntRange(1), default=25, metavar="N", help="How many words.")
@_which
@terminal.json_option
def words(top: int, detector: str | None, as_json: bool) -> None:
    """Rank words by information gain: how much each one's presence tells about the label."""
    import asyncio

    from pipeline.inquiry.words import most_telling
    from pipeline.replica.opening import only_trained, open_replica
    from pipeline.settings.loading import load_settings
    from scoring.odds import DECIBANS_PER_NAT
    from scoring.text.telling import TellingWord

    settings = load_settings()

    async def rank() -> list[TellingWord]:
        async with open_replica(
            settings, detector or await only_trained(settings, "spam")
        ) as replica:
            return await most_telling(replica, top)

    ranked = [(*word[:4], word.log_odds * DECIBANS_PER_NAT) for word in asyncio.run(rank())]
    if as_json:
        keys = ("word", "bad", "good", "bits", "decibans")
        terminal.echo_json({"words": [dict(zip(keys, row, strict=True)) for row in ranked]})
        return
    if not ranked:
        raise Failure("no stored event has a word that the model has learnt")
    click.echo(f"{'word':24} {'bits':>7} {'in bad':>9} {'in good':>9} {'dB':>6}")
    for word, bad, good, bits, decibans in ranked:
        figures = f"{bits:7.4f} {bad:9,.0f} {good:9,.0f} {decibans:+6.1f}"
        click.echo(f"{terminal.printable(word):24} {figures}  {strength(decibans)}")


def _report(as_json: bool, detector: str, labels: int, sentence: str) -> None:
    if as_json:
        terminal.echo_json({"detector": detector, "labels": labels})
    else:
        click.echo(sentence)
