import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from pipeline.replica.packing import pack, unpack
from scoring import ragged

BYTE = np.dtype(np.uint8)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.binary(max_size=300), st.binary())))
def test_rows_give_back_their_columns(rows):
    columns = [[row[place] for row in rows] for place in range(2)]
    packed = pack([ragged.from_bytes(column) for column in columns])
    assert [ragged.to_bytes(column) for column in unpack(packed, [BYTE, BYTE])] == columns


@settings(derandomize=True, deadline=None)
@given(st.lists(st.binary(max_size=40)))
def test_no_cell_reaches_past_its_row_whatever_the_bytes(rows):
    wide, narrow = unpack(ragged.from_bytes(rows), [np.dtype(np.uint64), BYTE])
    sizes = 8 * ragged.lengths_of(wide) + ragged.lengths_of(narrow)
    assert (sizes <= [len(row) for row in rows]).all()
    assert all(cell in row for cell, row in zip(ragged.to_bytes(narrow), rows, strict=True))
