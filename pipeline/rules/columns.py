"""A scored batch as Arrow columns. A value that is missing, or of another kind, is null."""

from functools import cache
from typing import Any, Final

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.intake.batches import Events, Values
from pipeline.rules.conditions import Read
from pipeline.rules.names import NUMBER, TEXT, Kind, Name
from scoring import ragged
from scoring.cases import Cases
from scoring.history.columns import history_columns
from scoring.ragged import Array, Ragged

_DECIMAL: Final = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,2})?$"
_TRUTHS: Final = pa.array([False, False, True, True])
_SPELLINGS: Final = pa.array(["false", "0", "true", "1"], pa.large_string())


def reader(key: np.uint64, events: Events, cases: Cases) -> Read:
    """Each column is made when a condition first asks for it."""

    @cache
    def read(name: Name, kind: Kind) -> Any:
        if name.source == "record":
            return _of_record(events.tested[name.path], kind)
        if name.source == "history":
            return _numbers(history_columns(key, cases, [name.path])[name.path])
        if name.path == "hour":
            return _numbers(events.times // 3600 % 24)
        if name.path == "probability":
            log_odds = cases.facts["prior"].astype(np.float64) + cases.facts["evidence"]
            return _numbers(np.exp(-np.logaddexp(0, -log_odds)))
        if name.path == "amount":
            return _numbers(events.amounts)
        strings = {"id": events.ids, "user": events.users, "currency": events.currencies}
        return _texts((strings | {"text": events.texts, "details": events.details})[name.path])

    return read


def _of_record(values: Values, kind: Kind) -> Any:
    texts, numbers = _texts(values.texts), _numbers(values.numbers)
    if kind == NUMBER:
        if numbers.null_count == 0 or not len(values.texts.data):
            return numbers
        decimals = pc.if_else(pc.match_substring_regex(texts, _DECIMAL), texts, None)
        return pc.coalesce(numbers, decimals.cast(pa.float64()))
    if texts.null_count and numbers.null_count < len(numbers):
        texts = pc.coalesce(texts, numbers.cast(pa.large_string()))
    if kind == TEXT:
        return texts
    return _TRUTHS.take(pc.index_in(pc.ascii_lower(texts), _SPELLINGS))


def _numbers(values: Array) -> Any:
    data = pa.py_buffer(np.ascontiguousarray(values, np.float64))
    return pa.Array.from_buffers(pa.float64(), len(values), [_bits(np.isfinite(values)), data])


def _texts(column: Ragged) -> Any:
    present = ragged.lengths_of(column) > 0
    buffers = [_bits(present), pa.py_buffer(column.offsets), pa.py_buffer(column.data)]
    texts = pa.Array.from_buffers(pa.large_string(), len(present), buffers)
    try:
        texts.validate(full=True)
    except pa.ArrowInvalid:  # a file's cell that no role has checked
        readable = [value.decode(errors="replace") or None for value in ragged.to_bytes(column)]
        return pa.array(readable, pa.large_string())
    return texts


def _bits(marks: Array) -> Any:
    return pa.py_buffer(np.packbits(marks, bitorder="little"))
