"""`deciban score`."""

import click

from pipeline.commands.files import FileRequest, file_options, open_input


@click.command()
@file_options
@click.option("--model", metavar="FILE", help="An exported model, in place of the one in Redis.")
@click.option("--json", is_flag=True, expose_value=False, help="The records are JSON either way.")
def score(request: FileRequest, model: str | None) -> None:
    """Score a FILE and store nothing. Prints one score record a line, with reasons."""
    import asyncio
    from pathlib import Path

    from pipeline.detector.records import explained_lines
    from pipeline.replica.backup import read_backup
    from pipeline.replica.opening import load_detector
    from pipeline.settings.loading import load_settings

    settings = load_settings()
    with open_input(request, settings) as given:
        if model is None:
            detector = asyncio.run(load_detector(settings, given.detector))
        else:
            detector = read_backup(Path(model), settings, given.detector).detector
        output = click.get_binary_stream("stdout")
        for rows in given.rows(detector.card_key, "Scoring"):
            output.writelines(explained_lines(detector, detector.score(rows.events)))
        output.flush()
