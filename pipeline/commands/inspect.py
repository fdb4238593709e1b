"""`deciban inspect`: how a file would be read."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

import click

from pipeline.commands.files import FileRequest, file_options
from pipeline.commands.terminal import echo_json, json_option, printable
from pipeline.errors import BadInput

if TYPE_CHECKING:
    from pipeline.intake.files.inspecting import Inspection


@click.command()
@file_options
@json_option
def inspect(request: FileRequest, as_json: bool) -> None:
    """Show the role of each field in FILE, and fields that seem to give the label away."""
    from pipeline.intake.fields import Fields
    from pipeline.intake.files.choosing import choose_detector
    from pipeline.intake.files.inspecting import inspect_file
    from pipeline.intake.files.options import FileOptions
    from pipeline.intake.files.reading import open_file
    from pipeline.settings.loading import load_settings

    settings, name = load_settings(), request.detector
    with open_file(request.name, FileOptions(**request.options)) as file:
        with suppress(BadInput):  # the roles are what helps most with a file that fits no detector
            name = name or choose_detector(file, settings)
        fields = settings.detector(name).fields if name else Fields()
        found = inspect_file(file, file.roles(fields), name)
    if as_json:
        echo_json(found)
    else:
        click.echo("\n".join(_lines(found)))


def _lines(found: Inspection) -> Iterator[str]:
    use = (
        f"for the {found.detector} detector" if found.detector else "for no detector in particular"
    )
    yield f"{found.form}, {use}."
    if found.rows:
        bad, good, none = found.labels.values()
        rows = f"{'Its' if found.whole else 'Its first'} {found.rows:,} rows"
        yield f"{rows}: {bad:,} bad, {good:,} good, {none:,} with no label."
    table = [("field", "role", "example")]
    table += [(printable(one.name), one.role, printable(one.example)) for one in found.columns]
    width = max(len(name) for name, _, _ in table)
    yield ""
    yield from (f"{name:{width}}  {role:12}  {example}".rstrip() for name, role, example in table)
    for warning in _warnings(found):
        yield f"\n{warning}"
    if found.settings:
        yield "\nTo read the same records from a topic:\n"
        yield f"[detectors.{found.detector or 'NAME'}.fields]"
        yield from (f"{role} = {json.dumps(path)}" for role, path in found.settings.items())


def _warnings(found: Inspection) -> Iterator[str]:
    if not found.rows and not found.bad_rows:
        yield "No row has anything to score. Name a column: --map text=NAME or --map amount=NAME."
    for column in found.columns:
        if column.leak:
            name = printable(column.name)
            advice = f"If it is not known when the event happens, add --map ignore={name}"
            advice = "It is not read" if column.role == "ignored" else advice
            yield f"{name} seems to give the label away: {column.leak}.\n{advice}."
    if found.sorted_by_label:
        yield "The rows are grouped by label, which a stream never is. Mix them before a backtest."
    if found.bad_rows:
        yield "\n  ".join([f"Rows that cannot be read: {found.bad_rows:,}", *found.problems])
