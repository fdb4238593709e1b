"""Reads what a file says about its rows: their labels, when those came, and their kinds."""

import unicodedata
from typing import Final, NamedTuple

import numpy as np

from pipeline.errors import BadInput
from pipeline.intake import checks
from pipeline.intake.batches import BAD, GOOD, NO_LABEL
from pipeline.intake.cards import holds_card
from pipeline.intake.cells import FLOAT, NULL, values_of
from pipeline.intake.columns import Plan, Wanted, read_columns
from pipeline.intake.faults import Unreadable
from pipeline.intake.files.naming import Roles
from pipeline.intake.files.options import FileOptions
from pipeline.intake.files.table import MISSING, Stretch
from pipeline.intake.verdicts import SPELLINGS, is_bad
from scoring.kernel import kernel
from scoring.ragged import Array, Ragged

_UNKNOWN: Final = -2
_SHOWN_LETTERS: Final = 20
_TYPED: Final = {
    **dict.fromkeys(("yes", "y", "t", "fraudulent", "junk"), BAD),
    **dict.fromkeys(("no", "n", "f", "legitimate", "genuine", "not spam", "not fraud"), GOOD),
    **dict.fromkeys(map(str.lower, MISSING), NO_LABEL),
}


class Verdicts(NamedTuple):
    labels: Array
    labelled_at: Array
    kinds: Ragged


def read_verdicts(
    stretch: Stretch, roles: Roles, options: FileOptions, card_key: bytes
) -> Verdicts:
    """Adds to the stretch's faults."""
    wanted = [Wanted(checks.TIME, [roles.labelled_at]), Wanted(checks.NAME, [roles.kind])]
    columns = read_columns(stretch.cells, Plan(stretch.names, wanted), card_key, stretch.faults)
    labels = np.full(len(stretch.places), NO_LABEL, np.int8)
    if options.label is not None:
        labels[:] = code = _code(options.label, options)
        if code < 0:
            raise BadInput(f"--label must be one of {SPELLINGS}")
    elif roles.label in stretch.names:
        _read_labels(stretch, roles.label, options, labels)
    return Verdicts(labels, columns.numbers[0], columns.strings[1])


def _read_labels(stretch: Stretch, name: str, options: FileOptions, labels: Array) -> None:
    cells, column = stretch.cells, stretch.names.index(name)
    # A column of labels has few spellings, so only one row of each is looked at.
    keys = np.empty(len(labels), np.int64)
    kinds, starts, stops, numbers = (part[column] for part in cells[:4])
    _fingerprint(kinds, starts, stops, numbers.view(np.int64), cells.data, keys)
    _, examples, spelling_of = np.unique(keys, return_index=True, return_inverse=True)
    words = values_of(cells, column, examples)
    labels[:] = np.array([_code(word, options) for word in words], np.int8)[spelling_of]
    for row in np.flatnonzero(labels == _UNKNOWN).tolist():
        word = str(words[spelling_of[row]]).strip()
        is_word = len(word) <= _SHOWN_LETTERS and not (word.isdigit() or holds_card(word))
        shown = repr(word) if is_word else "VALUE"
        advice = f"add --bad-label {shown} or --good-label {shown}"
        fault = Unreadable("bad_label", f"{name!r} is not one of {SPELLINGS}; {advice}")
        stretch.faults.setdefault(row, fault)


def _code(word: object, options: FileOptions) -> int:
    spelt = "" if word is None else str(word).strip().lower()
    if spelt in map(str.lower, options.bad_labels):
        return BAD
    if spelt in map(str.lower, options.good_labels):
        return GOOD
    spelt = unicodedata.normalize("NFKC", spelt).replace("_", " ").replace(",", ".").rstrip(".")
    if spelt in _TYPED:
        return _TYPED[spelt]
    return {True: BAD, False: GOOD, None: _UNKNOWN}[is_bad(spelt)]


@kernel
def _fingerprint(
    kinds: Array, starts: Array, stops: Array, number_bits: Array, data: Array, keys: Array
) -> None:
    for row in range(len(keys)):
        key = number_bits[row] if kinds[row] == FLOAT else 0
        if kinds[row] != NULL:
            for byte in data[starts[row] : stops[row]]:
                key = key * 1_000_003 + byte + 1
        keys[row] = key * 1_000_003 + kinds[row]
