"""`deciban send`: a file's events or labels, onto their topic."""

import json

import click

from pipeline.commands.files import FileRequest, file_options, open_input
from pipeline.commands.terminal import json_option


@click.command()
@file_options
@click.option("--labels", is_flag=True, help="Send the labels instead. --label implies it.")
@click.option("--source", metavar="NAME", help="Where the labels are from, such as report.")
@json_option
def send(request: FileRequest, labels: bool, source: str | None, as_json: bool) -> None:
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
        if labels:
            given.require_labels()
            what, topic, batches = "labels", topics.labels, label_records(given, source)
        else:
            what, topic, batches = "events", topics.events[0], event_records(given)
        sent = upload(settings, given.detector, topic, given.shown(batches, "Sending"))
    result = {"sent": sent, "skipped": given.file.skipped, "topic": topic}
    click.echo(json.dumps(result) if as_json else f"Sent {sent:,} {what} to {topic}.")
