import csv
import gzip
import io
import json
import random
import re
import sys
from contextlib import suppress
from datetime import UTC, datetime
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from pipeline import limits
from pipeline.errors import BadInput
from pipeline.intake.batches import BAD, GOOD, NO_LABEL
from pipeline.intake.files.table import STRETCH_BYTES
from tests.pipeline.intake.reading import decode

NAMES = ["id", "ts", "user", "amount", "currency", "memo", "zip", "online", "risk", "cvv", "label"]
RECORDS = [
    dict(zip(NAMES, values, strict=True))
    for values in [
        (
            1,
            "2027-01-02T10:00:00Z",
            "u7",
            1129.5,
            "eur",
            'a "b",\nc',
            "007",
            True,
            0.5,
            737,
            "fraud",
        ),
        (
            2,
            "2027-01-02T11:00:00Z",
            "4111111111111111",
            -3.25,
            None,
            "é",
            None,
            False,
            1.0,
            1,
            "legit",
        ),
        (3, "2027-01-13T12:00:00Z", None, None, None, None, "12", None, None, None, None),
    ]
]
LABELS = [BAD, GOOD, NO_LABEL]
MAIL = b"From: ann@example.org\nDate: %d Jan 2027 10:00:00 +0000\nSubject: Hi\n\n%b\n"


def as_csv(records=RECORDS, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows([records[0], *(one.values() for one in records)])
    return text.getvalue()


def as_json_lines(records=RECORDS):
    return "".join(json.dumps(record) + "\n" for record in records)


def as_parquet(table):
    content = io.BytesIO()
    pq.write_table(table, content)
    return content.getvalue()


def column(rows, name):
    return [row.get(name) for row in rows]


FORMS = {
    "JSON Lines": as_json_lines(),
    "JSON Lines from Windows": "\ufeff" + as_json_lines().replace("\n", "\r\n \r\n"),
    "JSON Lines with remarks": f"```json\n// exported today\n{as_json_lines()}```\n",
    "JSON array": json.dumps(RECORDS, indent=2),
    "CSV": as_csv(),
    "CSV under a title": "Payments, January\n# by Ann\n\n" + as_csv(),
    "CSV under a padded title": "Payments" + "," * 10 + "\n" + as_csv(),
    "CSV that names its separator": "sep=;\n" + as_csv(delimiter=";"),
    "CSV in a fence": f"```csv\n{as_csv()}```\n",
    "CSV with units and totals": as_csv().replace("\r\n", "\r\n,,,€,,,-,,%,,\r\n", 1)
    + "Total,,,1126.25,,,,,,,",
    "CSV of two files joined": as_csv(RECORDS[:1]) + as_csv(RECORDS[1:]),
    "CSV with decimal commas": as_csv(delimiter=";")
    .replace("1129.5", "1.129.5")
    .replace(".5", ",5")
    .replace(".0", ",0")
    .replace(".25", ",25"),
    "Unicode text from Excel": as_csv(delimiter="\t").encode("utf-16"),
    "CSV from a spreadsheet": "\ufeff" + as_csv(delimiter=";") + ";;;\r\n\r\n",
    "CSV with loose names": as_csv([{f" {k.upper()} ": v for k, v in r.items()} for r in RECORDS]),
    "CSV all quoted": as_csv(quoting=csv.QUOTE_ALL, lineterminator="\r"),
    "CSV from pandas": as_csv([{"": at, **record} for at, record in enumerate(RECORDS)]),
    "TSV": as_csv(delimiter="\t"),
    "gzip": gzip.compress(as_csv().encode()),
    "Parquet": as_parquet(pa.Table.from_pylist(RECORDS)),
    "Parquet in gzip": gzip.compress(as_parquet(pa.Table.from_pylist(RECORDS))),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_file_of_any_form_gives_the_events_that_a_topic_would(read, form):
    from_topic, _ = decode(*RECORDS)
    expected = [{**one, "label": label} for one, label in zip(from_topic, LABELS, strict=True)]
    assert read(FORMS[form]) == expected


@pytest.mark.parametrize("form", ["gzip", "Parquet"])
def test_standard_input_is_read_like_a_file(read, monkeypatch, form):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(FORMS[form])))
    assert read(None, "-") == read(FORMS[form])


def test_parquet_types_are_read_by_their_meaning(read):
    moment = datetime(2027, 1, 2, tzinfo=UTC)
    table = {
        "id": [7.0],
        "ts": pa.array([moment], pa.timestamp("ns", "Asia/Tokyo")),
        "amount": [Decimal("1.10")],
        "shop": pa.array(["s"]).dictionary_encode(),
        "card": [{"country": "SE"}],
        "items": [[1]],
        "is_fraud": [1.0],
    }
    expected = {"id": "7", "ts": moment.timestamp(), "amount": 1.1, "label": BAD}
    assert read(as_parquet(pa.table(table))) == [{**expected, "@shop": "s", "@card.country": "SE"}]


@pytest.mark.parametrize(
    "content",
    [
        'ham\t"Hi" you, there\nspam\tWin a "prize\n',
        'v1,v2,,\nham,"""Hi"" you, there",,\nspam,"Win a ""prize",,\n',
        'CONTENT,CLASS\n"""Hi"" you, there",0\n"Win a ""prize",1\n',
        'text,spam\n"""Hi"" you, there",0\n"Win a ""prize",1\n',
    ],
)
def test_obvious_columns_need_no_flag(read, content):
    rows = read(content)
    assert column(rows, "text") == ['"Hi" you, there', 'Win a "prize']
    assert column(rows, "label") == [GOOD, BAD]


def test_a_mapping_beats_an_obvious_name(read):
    mapping = (("text", "title"), ("text", "Notes"), ("ts", ""), ("entity", "ip"), ("label", "v"))
    content = "id,date,text,title,notes,ip,v,kind\n1,Monday,no,a,b,10.0.0.1,yes,scam\n"
    expected = {"id": "1", "ts": 0, "text": "a\nb", "@ip": "10.0.0.1", "label": BAD, "kind": "scam"}
    assert read(content, mapping=mapping, bad_labels=("YES",)) == [expected]


@pytest.mark.parametrize(
    ("content", "advice", "options", "expected"),
    [
        (b"text\n\xa35 now\n", "line 2: .*--encoding", {"encoding": "latin-1"}, {"text": "£5 now"}),
        ("id;amount\na;1.234 €\n", "line 2: .*--decimal ,", {"decimal": ","}, {"amount": 1234}),
        ('id,amount\na,"$1,234"\n', r"line 2: .*--decimal \.", {"decimal": "."}, {"amount": 1234}),
        ("ts,text\n02/01/1970,a\n", "02/01/1970 .*--day-first", {"day_first": True}, {"ts": 86400}),
        ("ts,text\n1970 day 2,a\n", "--time-format", {"time_format": "%Y day %j"}, {"ts": 86400}),
        (
            'id,text\na,"so" it is\n',
            "line 2: .*--no-quotes",
            {"quotes": False},
            {"text": '"so" it is'},
        ),
        (
            "text,label\na,ok\n",
            "line 2: .*--good-label 'ok'",
            {"good_labels": ("ok",)},
            {"label": 0},
        ),
    ],
)
def test_a_doubtful_file_names_the_flag_that_reads_it(read, content, advice, options, expected):
    with pytest.raises(BadInput, match=advice):
        read(content)
    assert read(content, **options)[0].items() >= expected.items()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ('[{"text": "a"}', "as a JSON array"),
        (b"PK\x03\x04", "workbook"),
        (b"PAR1 and no more", "as Parquet"),
        (FORMS["gzip"][:-9], "damaged gzip"),
        ("text,text\na,b\n", "two columns"),
        ('id,text\na,b\nc,"open\nd,e\n', "line 3: a quote"),
        ("id,amount\na,1\nb\n", "line 3: it has 1 cells"),
        (None, "cannot read"),
    ],
)
def test_an_unreadable_file_is_refused_by_cause(read, content, cause):
    with pytest.raises(BadInput, match=cause):
        read(content)


@pytest.mark.parametrize("write", [as_csv, as_json_lines])
def test_a_bad_row_far_into_a_file_is_named_by_its_line(read, write):
    count = STRETCH_BYTES // 40
    records = [{"id": at, "memo": "two\nlines " * 9, "amount": 1} for at in range(count)]
    records[-2] |= {"id": "marked", "amount": "lots"}
    content, skipped = "\n" + write(records), []
    line = content[: content.index("marked")].count("\n") + 1
    with pytest.raises(BadInput, match=f"line {line}: 'amount'"):
        read(content)
    assert len(read(content, skipped=skipped, skip_bad_rows=True)) == count - 1
    assert [re.search(r"line (\d+)", one)[1] for one in skipped] == [str(line)]


def test_rows_with_no_id_get_ones_that_hold_and_differ(read):
    content = "text\nsame\nsame\n"
    ids = column(read(content), "id")
    assert ids == column(read(gzip.compress(content.encode()), "renamed"), "id")
    assert len({*ids, *column(read(content + "more\n"), "id")}) == 5


def test_a_row_with_no_time_takes_its_neighbours(read):
    assert column(read("ts,text\n,a\n5,b\n,c\n9,d\n"), "ts") == [5, 5, 5, 9]


def test_an_mbox_is_read_in_each_mails_own_charset_with_ids_that_hold_as_it_grows(read):
    russian = b"Content-Type: text/plain; charset=koi8-r\n" + MAIL % (2, "мир".encode("koi8-r"))
    one, two = (
        b"From ann Sat Jan  2 2027\n" + mail + b"\n" for mail in (russian, MAIL % (3, b"b"))
    )
    rows = read(one + two + two, label="spam")
    assert column(rows, "text") == ["Hi\nмир", "Hi\nb", "Hi\nb"]
    assert rows[0]["ts"] == datetime(2027, 1, 2, 10, tzinfo=UTC).timestamp()
    assert (rows[0]["user"], len(set(column(rows, "id")))) == ("ann@example.org", 3)
    assert read(one, label="spam") == rows[:1]


def test_a_folder_of_mail_is_read_by_date_and_labelled_by_subfolder(read, tmp_path):
    for day, place in enumerate(
        ["spam/b", "easy_ham/a", ".Junk/cur/c", "inbox/d", "not spam/e"], 1
    ):
        (tmp_path / "mail" / place).parent.mkdir(parents=True)
        (tmp_path / "mail" / place).write_bytes(MAIL % (day, b"text"))
    assert column(read(None, "mail"), "label") == [BAD, GOOD, BAD, NO_LABEL, NO_LABEL]
    (tmp_path / "mail" / "notes").write_text("not a mail")
    with pytest.raises(BadInput, match="mail notes: it does not start with a mail header"):
        read(None, "mail")


@pytest.mark.parametrize(
    ("start", "filler"),
    [('{"text":"a"}\n{"text":"', "x"), ("id,text\na,", ","), ("id,text\na,", "x")],
)
def test_a_row_past_the_limit_is_refused_by_its_line(read, monkeypatch, start, filler):
    monkeypatch.setattr(limits, "RECORD_BYTES", 2 * STRETCH_BYTES)
    with pytest.raises(BadInput, match=r"line 2: the \w+ is over"):
        read(start + filler * 10 * limits.RECORD_BYTES)


@pytest.mark.parametrize("form", ["JSON Lines", "CSV", "TSV", "gzip", "Parquet", "mbox"])
def test_a_damaged_file_is_read_or_refused_and_never_crashes(read, form):
    sound = FORMS.get(form, b"From ann\n" + MAIL % (2, b"text"))
    draw, outcomes = random.Random(form), set()
    for _ in range(150):
        content = bytearray(sound.encode() if isinstance(sound, str) else sound)
        for _ in range(draw.randrange(3)):
            at, size = draw.randrange(len(content)), draw.randrange(1, 4)
            content[at : at + size] = draw.choices(b'",\t\r\n\0\xff{ 1e', k=size)
        with suppress(BadInput):
            outcomes.add(len(read(content, skip_bad_rows=True)))
    assert max(outcomes) >= len(read(sound))
