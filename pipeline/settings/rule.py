"""One rule's settings: a `[[detectors.NAME.rules]]` table."""

from typing import Annotated, Final, Literal

import msgspec
from msgspec import Meta

MOST_DECIBANS: Final = 200


class Rule(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    name: Annotated[str, Meta(min_length=1, max_length=100)]
    when: str
    decibans: float | None = None
    decision: Literal["allow", "review", "block"] | None = None

    def __post_init__(self) -> None:
        try:
            if (self.decibans is None) == (self.decision is None):
                raise ValueError("it needs either decibans or a decision")
            if not abs(self.decibans or 0) <= MOST_DECIBANS:
                raise ValueError(f"decibans must be within ±{MOST_DECIBANS}; or force a decision")
            self.paths()
        except ValueError as error:
            raise ValueError(f"rule {self.name!r}: {error}") from None

    def paths(self) -> set[str]:
        """The fields of the record that its condition reads."""
        from pipeline.rules.conditions import parse  # slow to import

        return {name.path for name in parse(self.when).names if name.source == "record"}

    def entities(self) -> set[str]:
        """Those whose history its condition reads."""
        from pipeline.rules.conditions import parse
        from scoring.history.columns import split_name

        columns = [name.path for name in parse(self.when).names if name.source == "history"]
        return {entity for entity, _ in filter(None, map(split_name, columns))}
