"""deciban alone, on the traffic and the settings that leave its commonest path."""

import itertools
import string
import tempfile
from collections.abc import Iterator
from email.message import EmailMessage
from pathlib import Path

from benchmarks.stream import avro
from benchmarks.stream.systems import Deciban
from benchmarks.stream.throughput import Rows, compare
from benchmarks.stream.workloads import MESSAGES, Workload, messages
from pipeline.demo.traffic import Record

CYRILLIC = "абцдефгхийклмнопщрстувшжыз"
TO_CYRILLIC = str.maketrans(string.ascii_letters, CYRILLIC + CYRILLIC.upper())
PARAGRAPHS_IN_20_KB = 110
RULES = """
detectors.spam.rules = [
    {name = "a lure", when = "text ILIKE '%gift card%'", decibans = 5},
    {name = "a burst", when = "history.user_events_1h > 20 AND length(text) > 50", decibans = 3},
    {name = "our own shops", when = "user IN ('shop1', 'shop2')", decision = "allow"},
]
"""


def variants(kafka: str, events: int) -> Rows:
    with tempfile.TemporaryDirectory() as folder, avro.Registry(Path(folder)) as registry:
        for workload in workloads(registry.url):
            yield from compare(kafka, events, workload, [Deciban(workload.name)])


def workloads(registry: str) -> list[Workload]:
    return [
        MESSAGES,
        MESSAGES._replace(name="non-Latin text", generate=_cyrillic),
        MESSAGES._replace(name="20 kB mail", generate=_mail, weight=50),
        MESSAGES._replace(
            name="Avro",
            config='detectors.spam.format = "registry"',
            schema_registry=registry,
            encode=avro.encode,
        ),
        MESSAGES._replace(name="three rules", config=RULES),
        MESSAGES._replace(name="emit_scores", config="detectors.spam.emit_scores = true"),
        MESSAGES._replace(name="every event labelled", labelled_share=1, weight=5),
    ]


def _cyrillic() -> Iterator[Record]:
    return (record | {"text": record["text"].translate(TO_CYRILLIC)} for record in messages())


def _mail() -> Iterator[Record]:
    """Each message is every fourth paragraph of a long mail with a plain and an HTML part."""
    filler = itertools.cycle(record["text"] for record in itertools.islice(messages(0), 100_003))
    for record in messages():
        paragraphs = list(itertools.islice(filler, PARAGRAPHS_IN_20_KB))
        paragraphs[::4] = [record.pop("text")] * len(paragraphs[::4])
        mail = EmailMessage()
        mail["From"], mail["To"] = f"{record['user']}@mail.example", "desk@shop.example"
        mail["Subject"] = paragraphs[0][:60]
        mail.set_content("\n\n".join(paragraphs), cte="quoted-printable")
        markup = "".join(f"<p>{paragraph}</p>\n" for paragraph in paragraphs)
        mail.add_alternative(markup, subtype="html", cte="quoted-printable")
        mail.set_boundary(record["id"])
        yield record | {"email": mail.as_string()}
