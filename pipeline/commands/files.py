"""What the commands that take a FILE share: its options, its detector and a progress bar."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Final, NamedTuple

import click

from pipeline.commands.terminal import tell

if TYPE_CHECKING:
    from pipeline.intake.files.inputs import Input
    from pipeline.settings.service import Settings


def _role_and_column(text: str) -> tuple[str, str]:
    role, equals, column = text.partition("=")
    if not equals:
        raise click.BadParameter("write it as ROLE=COLUMN, such as text=CONTENT")
    return role.strip().lower(), column.strip()


def _character(text: str) -> str:
    character = "\t" if text in ("tab", r"\t") else text
    if len(character) != 1 or character in '"\r\n':
        raise click.BadParameter("give one character, or the word tab")
    return character


_OPTIONS: Final[dict[tuple[str, str], dict[str, Any]]] = {
    ("--map", "mapping"): {
        "type": _role_and_column,
        "multiple": True,
        "metavar": "ROLE=COLUMN",
        "help": "Name a column, as in text=CONTENT or ignore=NOTES. `inspect` shows the roles.",
    },
    ("--label", "label"): {"metavar": "WORD", "help": "Give every row this label."},
    ("--bad-label", "bad_labels"): {
        "multiple": True,
        "metavar": "WORD",
        "help": "A further spelling of spam or fraud.",
    },
    ("--good-label", "good_labels"): {
        "multiple": True,
        "metavar": "WORD",
        "help": "A further spelling of ham or legit.",
    },
    ("--encoding", "encoding"): {"metavar": "NAME", "help": "Where it is not UTF-8."},
    ("--delimiter", "delimiter"): {"type": _character, "metavar": "C", "help": "Between cells."},
    ("--header/--no-header", "header"): {"default": None, "help": "The first row has names."},
    ("--quotes/--no-quotes", "quotes"): {"default": None, "help": "Quotes enclose cells."},
    ("--skip-lines", "skip_lines"): {
        "type": click.IntRange(0, 1_000_000),
        "metavar": "N",
        "help": "The lines above the header.",
    },
    ("--decimal", "decimal"): {"type": click.Choice(".,"), "help": "The mark before the cents."},
    ("--day-first/--month-first", "day_first"): {"default": None, "help": "In 02/01/2027."},
    ("--time-format", "time_format"): {"metavar": "FORMAT", "help": "Such as '%d/%m/%Y %H:%M'."},
    ("--skip-bad-rows", "skip_bad_rows"): {"is_flag": True, "help": "Name each one, and go on."},
}


class FileRequest(NamedTuple):
    name: str
    detector: str | None
    options: dict[str, Any]


def file_options(command: Callable[..., None]) -> Callable[..., None]:
    """Adds FILE and the options for reading it. The command gets them as `request`."""

    @functools.wraps(command)
    def gathered(file: str, detector: str | None, **given: Any) -> None:
        options = {name: given.pop(name) for _, name in _OPTIONS}
        command(request=FileRequest(file, detector, options), **given)

    for names, details in reversed(_OPTIONS.items()):
        click.option(*names, **details)(gathered)
    click.option("--detector", metavar="NAME", help="Where the columns leave doubt.")(gathered)
    return click.argument("file")(gathered)


@contextmanager
def open_input(request: FileRequest, settings: Settings, *, events: bool = True) -> Iterator[Input]:
    """With `events` false, a file that holds only ids and labels will do."""
    from pipeline.intake.files.choosing import choose_detector
    from pipeline.intake.files.inputs import Input
    from pipeline.intake.files.options import FileOptions
    from pipeline.intake.files.reading import open_file

    names = [request.detector] if request.detector else settings.detectors
    candidates = [settings.detector(name).fields for name in names]
    with open_file(request.name, FileOptions(**request.options), tell) as file:
        file.on_skip = lambda message: tell(f"skipped {message}")
        if events and not any(file.has_events(file.roles(one).fields) for one in candidates):
            advice = "name one with --map text=COLUMN or --map amount=COLUMN"
            raise file.lacks("text, mail or amount to score", advice)
        name = request.detector or choose_detector(file, settings)
        chosen = settings.detector(name)
        given = Input(file, file.roles(chosen.fields), name, chosen)
        if guesses := given.guesses():
            tell(f"Reading {', '.join(guesses)}. To change that, use --map.")
        yield given
