"""Why a record is refused. Reasons are a few fixed words, because they label a metric."""

from typing import Literal

from pipeline.intake.batches import Rejection

Reason = Literal[
    "not_json",
    "null",
    "wrong_type",
    "bad_number",
    "bad_time",
    "bad_encoding",
    "bad_mail",
    "bad_label",
    "bad_schema",
    "bad_row",
    "nothing_to_score",
    "past_limit",
]


class Unreadable(Exception):
    """One record cannot be read. The message never quotes it."""

    def __init__(self, reason: Reason, message: str) -> None:
        super().__init__(message)
        self.reason = reason

    def at(self, index: int) -> Rejection:
        return Rejection(index, self.reason, str(self))


# By row. A row keeps its first fault.
Faults = dict[int, Unreadable]


def rejections_of(faults: Faults) -> list[Rejection]:
    return [faults[index].at(index) for index in sorted(faults)]
