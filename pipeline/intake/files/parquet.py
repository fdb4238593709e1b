"""Parquet. Nested columns get dotted names, as in JSON."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Final

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from pipeline import limits
from pipeline.errors import BadInput
from pipeline.intake.cells import BOOLEAN, FLOAT, INTEGER, NESTED, STRING, Cells, empty_cells
from pipeline.intake.fields import Fields, is_read, role_of
from pipeline.intake.files.source import Source
from pipeline.intake.files.table import SAMPLE_ROWS, STRETCH_BYTES, Stretch
from pipeline.intake.files.tidying import blank_nulls

_MOST_ROWS: Final = 16_384
_PER_SECOND: Final = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}


class Parquet:
    form, place, delimiter = "Parquet", "row", ""

    def __init__(self, source: Source) -> None:
        source.unzip()
        self._source = source
        with self._open() as file:
            first = next(file.iter_batches(SAMPLE_ROWS), None)
            columns = _columns(pa.table(first) if first else file.schema_arrow.empty_table())
            if len(columns) > limits.FIELDS:
                raise BadInput(f"{source.name} has over {limits.FIELDS} columns")
            self.sample = {name: _sample(values) for name, values in columns.items()}
        row_bytes = first.nbytes // len(first) if first else 0
        self._rows_a_stretch = min(_MOST_ROWS, 1 + STRETCH_BYTES // max(row_bytes, 1))

    def digest(self) -> str:
        return self._source.digest

    def stretches(self, fields: Fields) -> Iterator[Stretch]:
        names, done = tuple(name for name in self.sample if is_read(fields, name)), 0
        whole = [role_of(fields, name) in ("id", "user", "entity") for name in names]
        with self._open() as file:
            for batch in file.iter_batches(self._rows_a_stretch, use_threads=False):
                columns = _columns(pa.table(batch))
                cells = _cells([columns[name] for name in names], whole, len(batch))
                blank_nulls(cells, names, fields)
                rows, done = range(done + 1, done + 1 + len(batch)), done + len(batch)
                yield Stretch(names, cells, {}, rows, done / file.metadata.num_rows)

    @contextmanager
    def _open(self) -> Iterator[Any]:
        try:
            path = self._source.path
            with pq.ParquetFile(path, buffer_size=STRETCH_BYTES, pre_buffer=False) as file:
                yield file
        except (pa.ArrowException, OSError, UnicodeError) as error:
            cause = str(error).partition("\n")[0]
            raise BadInput(f"cannot read {self._source.name} as Parquet: {cause}") from None


def _columns(table: Any) -> dict[str, Any]:
    while any(pa.types.is_struct(field.type) for field in table.schema):
        table = table.flatten()
    arrays = (column.combine_chunks() for column in table.columns)
    plain = (one.dictionary_decode() if pa.types.is_dictionary(one.type) else one for one in arrays)
    return dict(zip(table.column_names, plain, strict=True))


def _sample(values: Any) -> list[Any]:
    values = values.cast(pa.string()) if pa.types.is_temporal(values.type) else values
    return [value for value in values.to_pylist() if value is not None and value != ""]


def _cells(columns: list[Any], whole: list[bool], rows: int) -> Cells:
    cells, pieces, size = empty_cells(len(columns), rows, 0), [np.empty(0, np.uint8)], 0
    for at, values in enumerate(columns):
        kind, texts, numbers = _contents(_as_integers(values) if whole[at] else values)
        cells.kinds[at] = kind * values.is_valid().to_numpy(zero_copy_only=False)
        cells.starts[at] = cells.stops[at] = 0
        if numbers is not None:
            cells.numbers[at] = numbers.to_numpy(zero_copy_only=False)
        if texts is not None:
            _, offsets, data = texts.buffers()
            bounds = np.frombuffer(offsets, np.int64)[texts.offset :][: rows + 1] + size
            cells.starts[at], cells.stops[at] = bounds[:-1], bounds[1:]
            pieces.append(np.frombuffer(data or b"", np.uint8))
            size += len(pieces[-1])
    return cells._replace(data=np.concatenate(pieces))


def _as_integers(values: Any) -> Any:
    """pandas stores a column of integers as floats once one is missing."""
    is_whole = pa.types.is_floating(values.type) or pa.types.is_decimal(values.type)
    try:
        return values.cast(pa.int64()) if is_whole else values
    except pa.ArrowInvalid:
        return values


def _contents(values: Any) -> tuple[int, Any, Any]:
    """A column's kind, its texts and its numbers."""
    kind = values.type
    if pa.types.is_floating(kind):
        return FLOAT, None, values.cast(pa.float64())
    if pa.types.is_decimal(kind):  # by way of its digits, to round as JSON's would
        return FLOAT, None, values.cast(pa.string()).cast(pa.float64())
    if pa.types.is_timestamp(kind):
        ticks = values.cast(pa.int64()).cast(pa.float64(), safe=False)
        return FLOAT, None, pc.divide(ticks, float(_PER_SECOND[kind.unit]))
    if pa.types.is_nested(kind) or isinstance(kind, pa.BaseExtensionType):
        written = [msgspec.json.encode(value) for value in values.to_pylist()]
        if pa.types.is_nested(kind):
            return NESTED, pa.array(written, pa.large_binary()), None
        return STRING, pa.array([one.strip(b'"') for one in written], pa.large_binary()), None
    texts = values.cast(pa.large_string())
    texts.validate(full=True)
    if pa.types.is_integer(kind):
        return INTEGER, texts, values.cast(pa.float64(), safe=False)
    return BOOLEAN if pa.types.is_boolean(kind) else STRING, texts, None
