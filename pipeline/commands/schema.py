"""`deciban schema`: the records and topics, for other programs."""

import click

from pipeline.commands import terminal


@click.command()
@click.argument("what", type=click.Choice(["event", "label", "score", "asyncapi"]))
@click.option("--detector", metavar="NAME", help="Use this detector's field names.")
@terminal.json_option
def schema(what: str, detector: str | None, as_json: bool) -> None:
    """Print a record's JSON Schema, or the AsyncAPI description of all topics."""
    import json

    from pipeline.intake.fields import Fields
    from pipeline.schemas import records
    from pipeline.schemas.asyncapi import asyncapi
    from pipeline.settings.loading import load_settings

    settings, dialect = load_settings(), {"$schema": records.DIALECT}
    fields = settings.detector(detector).fields if detector else Fields()
    document = {
        "event": dialect | records.event_schema(fields),
        "label": dialect | records.label_schema(fields),
        "score": dialect | records.score_schema(),
        "asyncapi": asyncapi(settings),
    }[what]
    click.echo(json.dumps(document, indent=None if as_json else 2))
