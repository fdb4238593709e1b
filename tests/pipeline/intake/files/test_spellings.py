"""Files as people save and type them."""

from datetime import UTC, datetime

import pytest

from pipeline.errors import BadInput
from pipeline.intake.batches import BAD, GOOD, NO_LABEL
from pipeline.intake.files.table import STRETCH_BYTES

EVENING = datetime(2027, 1, 9, 17, 45, tzinfo=UTC).timestamp()


@pytest.fixture
def column(read):
    def column(name, *cells, delimiter=",", **options):
        other = "memo" if name == "amount" else "amount"
        lines = [f'"{cell}"{delimiter}1' for cell in cells]
        rows = read("\n".join([f"{name}{delimiter}{other}", *lines]), **options)
        return [row.get(name, row.get(f"@{name}")) for row in rows]

    return column


@pytest.mark.parametrize(
    ("cell", "amount"),
    [
        ("12,5", 12.5),
        ("0,125", 0.125),
        ("1.234", 1.234),
        ("$1,234.50", 1234.5),
        ("1.234,50 €", 1234.5),
        ("1\u202f234,50", 1234.5),
        ("CHF 1'234.50", 1234.5),
        ("₹12,34,567", 1234567),
        ("($7.46)", -7.46),
        ("$-7.46", -7.46),
        ("7,46-", -7.46),
        ("−7.46", -7.46),
        ("１．７９", 1.79),
        ("1e3", 1000),
        ("n/a", None),
        ("NaN", None),
    ],
)
def test_an_amount_with_one_reading_needs_no_flag(column, cell, amount):
    assert column("amount", cell) == [amount]


@pytest.mark.parametrize("cell", ["about 5", "5k", "1,2,3", "1.23,4.5", "(5", "--5", "#DIV/0!"])
def test_what_is_no_amount_is_refused(column, cell):
    with pytest.raises(BadInput, match="line 3: 'amount' is not"):
        column("amount", "1", cell)


@pytest.mark.parametrize(
    ("cells", "first"),
    [(["1,234", "5.5"], 1234), (["1,234", "5,5"], 1.234), (["1.234", "5,5"], 1234)],
)
def test_a_doubtful_amount_is_read_as_the_others_in_its_column(column, cells, first):
    assert column("amount", *cells)[0] == first


def test_a_column_that_shows_both_ways_settles_nothing(column):
    with pytest.raises(BadInput, match=r"line 2: .*1,234 may be"):
        column("amount", "1,234", "5.5", "5,5")
    with pytest.raises(BadInput, match=r"line 2: .*--day-first"):
        column("ts", "09/01/2027", "13/01/2027", "01/13/2027")


@pytest.mark.parametrize(
    "cells",
    [
        ["09/01/2027 17:45", "13/01/2027 08:00"],
        ["1/9/27 5:45 PM", "1/13/27 8:00 AM"],
        ["09-01-2027 17:45:00", "31-01-2027"],
        ["09.01.2027 17:45"],
        ["2027/01/09 17:45:00"],
        ["2027-1-9 17:45"],
        ["9 Jan 2027 17:45"],
        ["January 9, 2027 5:45 pm"],
        ["Sat, 09 Jan 2027 23:15:00 +0530"],
        ["Sat Jan 09 2027 18:45:00 GMT+0100"],
        ["46396.7395833333"],
        ["46396,7395833333"],
        ["20270109174500"],
    ],
)
def test_a_time_with_one_reading_needs_no_flag(column, cells):
    assert column("ts", *cells)[0] == EVENING


@pytest.mark.parametrize(
    "cell",
    ["Monday", "17:45", "Jan 2027", "9 Jan", "27-01-09", "9 Jan 2027 17:45 CST", "31/31/2027"],
)
def test_a_time_is_never_completed_by_a_guess(column, cell):
    with pytest.raises(BadInput, match="line 2: 'ts' is not"):
        column("ts", cell)


def test_the_date_that_settles_the_order_may_come_last(column):
    many = ["1/9/2027 17:45"] * (STRETCH_BYTES // 15)
    assert column("ts", *many, "1/13/2027")[:-1] == [EVENING] * len(many)


def test_a_count_of_days_is_told_and_can_be_overruled(column, told):
    assert column("ts", "46396") != column("ts", "46396", time_format="%s") == [46396]
    assert ["count of days" in one for one in told] == [True]


def test_categories_are_the_same_however_their_numbers_are_written(column):
    assert column("shop", "8003.0", "NULL", "17.0") == ["8003", None, "17"]
    assert column("risk", "0,47", "1,5", delimiter=";") == [None, None]
    assert column("ip", "192.168.100.200", delimiter=";", decimal=",") == ["192.168.100.200"]
    assert column("shop", "8.003", delimiter=";", decimal=",") == ["8003"]


def test_labels_may_be_typed(column):
    assert column("label", "Yes", "N", "not_fraud", "Fraud.", "NA") == [
        BAD,
        GOOD,
        GOOD,
        BAD,
        NO_LABEL,
    ]


def test_what_is_passed_over_is_told_by_its_line(read, told):
    rows = read("Report, May\n\nid,user,amount\n,,€\na,u,1\nTotal,,1\n")
    assert [row["id"] for row in rows] == ["a"]
    assert [one.split("line ")[1][0] for one in told] == ["3", "4", "6"]


def test_a_sparse_first_row_of_a_file_with_no_header_is_no_title(read):
    assert len(read("ham,\nspam,win a prize\nham,see you soon\nham,on my way\n")) == 4
