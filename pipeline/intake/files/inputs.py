"""An open file together with its detector: what the commands that read one work from."""

import sys
from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeVar

from pipeline.intake.batches import Rows
from pipeline.intake.fields import ROLES
from pipeline.intake.files.naming import Roles
from pipeline.intake.files.reading import InputFile
from pipeline.settings.detector import DetectorSettings

Item = TypeVar("Item")


class Input(NamedTuple):
    file: InputFile
    roles: Roles
    detector: str
    settings: DetectorSettings

    def rows(self, card_key: bytes, doing: str) -> Iterator[Rows]:
        return self.shown(self.file.rows(self.roles, card_key), doing)

    def shown(self, batches: Iterable[Item], doing: str) -> Iterator[Item]:
        """The batches, under a progress bar if a person is watching."""
        if not sys.stderr.isatty():
            yield from batches
            return
        from rich.console import Console
        from rich.progress import Progress

        with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
            task = bar.add_task(doing, total=1)
            for batch in batches:
                yield batch
                bar.update(task, completed=self.file.share_read)

    def guesses(self) -> list[str]:
        """The roles that neither a flag nor the settings gave, and that a topic would not get."""
        mapped = {role for role, _ in self.file.options.mapping}
        return [
            f"{path!r} as {role}"
            for role in ROLES
            for path in self.roles.fields.paths(role)
            if role not in mapped and path not in self.settings.fields.paths(role)
        ]

    def require_labels(self) -> None:
        if self.file.options.label is None and self.roles.label not in self.file.table.sample:
            advice = "name one with --map label=COLUMN, or give every row one with --label"
            raise self.file.lacks("label column", advice)
