"""What every form of file gives: its column names, a sample, and its cells in stretches."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Final, NamedTuple, Protocol

from pipeline.intake.cells import Cells
from pipeline.intake.faults import Faults
from pipeline.intake.fields import Fields
from pipeline.limits import MIB

STRETCH_BYTES: Final = MIB
SAMPLE_ROWS: Final = 1000
NOT_UTF8: Final = "add --encoding with the file's own, such as --encoding latin-1 or cp1252"
# What databases, spreadsheets, R and pandas write where a number, a time or a label is missing.
MISSING: Final = ("", "NULL", "null", "NaN", "nan", "NaT", "NA", "N/A", "n/a", "#N/A", "\\N")

Tell = Callable[[str], None]  # says what was made of a file, where a person may want to check it


class Stretch(NamedTuple):
    names: tuple[str, ...]
    cells: Cells
    faults: Faults
    places: Sequence[int] | Sequence[str]  # each row's line, number or file
    share_read: float


class Table(Protocol):
    form: str
    delimiter: str  # empty where it has none
    place: str  # what `Stretch.places` holds
    sample: dict[str, list[Any]]  # each column's first values, without the missing ones

    def stretches(self, fields: Fields) -> Iterator[Stretch]:
        """The columns that `fields` reads or keeps, and maybe more."""

    def digest(self) -> str:
        """Differs from file to file, and so keeps apart the ids that rows are given."""
