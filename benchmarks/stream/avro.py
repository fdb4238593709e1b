"""Messages as Avro in Confluent's wire format, and a stand-in registry that knows their schema."""

import io
import json
import sys
from datetime import datetime
from pathlib import Path

import fastavro

from pipeline.demo.traffic import Record
from tests.servers import Server
from tests.servers.ports import LOOPBACK
from tests.servers.process import answers

SCHEMA = {
    "type": "record",
    "name": "Message",
    "fields": [
        {"name": "id", "type": "string"},
        {"name": "ts", "type": {"type": "long", "logicalType": "timestamp-millis"}},
        {"name": "user", "type": ["null", "string"]},
        {"name": "text", "type": "string"},
    ],
}
PARSED = fastavro.parse_schema(SCHEMA)
SCHEMA_ID = 1
HEADER = b"\0" + SCHEMA_ID.to_bytes(4, "big")


def encode(message: Record) -> bytes:
    body = io.BytesIO()
    timed = message | {"ts": datetime.fromisoformat(message["ts"])}
    fastavro.schemaless_writer(body, PARSED, timed)
    return HEADER + body.getvalue()


class Registry(Server):
    """A file server. A worker asks it once, while warming up, so its speed is never measured."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.url = f"http://{self.address}"
        (folder / "schemas" / "ids").mkdir(parents=True)
        answer = json.dumps({"schema": json.dumps(SCHEMA)})
        (folder / "schemas" / "ids" / str(SCHEMA_ID)).write_text(answer)

    def command(self) -> list[str]:
        return [sys.executable, "-m", "http.server", "--bind", LOOPBACK, str(self.port)]

    def is_ready(self) -> bool:
        return answers(self.url)
