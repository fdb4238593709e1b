"""What a person can say about a file, where the file itself leaves doubt."""

import msgspec


class FileOptions(msgspec.Struct, frozen=True, kw_only=True):
    mapping: tuple[tuple[str, str], ...] = ()  # roles and their columns
    label: str | None = None  # for every row
    bad_labels: tuple[str, ...] = ()  # further spellings
    good_labels: tuple[str, ...] = ()
    encoding: str | None = None
    delimiter: str | None = None
    header: bool | None = None
    quotes: bool | None = None
    skip_lines: int | None = None
    decimal: str | None = None
    day_first: bool | None = None
    time_format: str | None = None
    skip_bad_rows: bool = False
