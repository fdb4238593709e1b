"""Masks a file's card numbers on their way to a topic, as the worker would on their arrival."""

import re
from collections.abc import Callable, Collection, Sequence
from typing import Any, Final, NamedTuple

import msgspec

from pipeline.errors import BadInput
from pipeline.intake.cards import holds_card
from pipeline.intake.scrubbing import scrub

# The digits of a fraction can pass for a card's, and masked it would become a category.
_MEASUREMENT: Final = re.compile(r"-?\d{0,12}\.\d+([eE][-+]?\d+)?")


class Masking(NamedTuple):
    key: Callable[[], bytes] | None  # asked for only when a card is met; None leaves cards alone
    verbatim: Collection[str] = ()
    tested: Collection[str] = ()  # rules see these fields as they were sent

    def column(self, path: str, values: Sequence[Any]) -> Sequence[Any]:
        """The values without their card numbers, and without any secrets nested in them."""
        whole = msgspec.json.encode(values).decode()
        if "{" not in whole and not holds_card(whole):
            return values
        return [self._value(path, value) for value in values]

    def _value(self, path: str, value: Any) -> Any:
        if _MEASUREMENT.fullmatch(str(value)):
            return value
        without_secrets = scrub(value, None, path=path)
        if self.key is None or scrub(value, b"", self.verbatim, path) == without_secrets:
            return without_secrets
        if path in self.tested:
            raise BadInput(
                f"a rule reads {path!r}, which holds card numbers, and would not see them once "
                "masked. To put them on the topic as they are, add --unmasked"
            )
        return scrub(value, self.key(), self.verbatim, path)
