import math

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from pipeline.replica.packing import fixed, pack, unpack
from scoring import ragged
from scoring.cases import FACT

BYTE = np.dtype(np.uint8)
PAIR = np.dtype([("one", "u8"), ("other", "u8")])
NUMBERS = st.integers(0, 2**64 - 1) | st.sampled_from([0, 1 << 40, 2**64 - 1])


@settings(derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.lists(st.tuples(NUMBERS, NUMBERS)), st.binary(max_size=300))))
def test_rows_give_back_their_columns(rows):
    pairs = np.array([pair for row, _ in rows for pair in row], PAIR)
    columns = [
        ragged.Ragged(pairs, ragged.offsets_of(np.array([len(row) for row, _ in rows], int))),
        ragged.from_bytes([text for _, text in rows]),
    ]
    for before, after in zip(columns, unpack(pack(columns), [PAIR, BYTE]), strict=True):
        assert [part.tolist() for part in after] == [part.tolist() for part in before]


def test_a_long_cell_keeps_its_size():
    texts = [b"x" * size for size in (127, 128, 16_383, 16_384, 3_000_000)]
    _, after = unpack(pack([fixed(np.ones(5, PAIR)), ragged.from_bytes(texts)]), [PAIR, BYTE])
    assert ragged.to_bytes(after) == texts


def test_a_word_of_zeros_in_a_record_takes_one_bit():
    packed = pack([fixed(np.zeros(1, FACT)), ragged.blank(1)])
    assert len(packed.data) == 2 + math.ceil(FACT.itemsize / 32)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.binary(max_size=40)))
def test_no_cell_reaches_past_its_row_whatever_the_bytes(rows):
    pairs, texts = unpack(ragged.from_bytes(rows), [PAIR, BYTE])
    least = ragged.lengths_of(pairs) / 2 + ragged.lengths_of(texts)
    assert (least <= [len(row) for row in rows]).all()
    for index, row in enumerate(rows):
        assert ragged.to_bytes(texts)[index] in row
        assert set(ragged.row.py_func(pairs, index).tobytes()) <= {0, *row}
