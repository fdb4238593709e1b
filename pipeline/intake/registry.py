"""Fetches schemas from a registry that speaks Confluent's REST interface."""

import base64
import http.client
import urllib.error
import urllib.request
from typing import Final
from urllib.parse import quote, unquote, urlsplit

import msgspec

from pipeline import limits
from pipeline.errors import BadInput, Failure

_TIMEOUT_SECONDS: Final = 10
_NO_SUCH_SCHEMA: Final = (40401, 40402, 40403)


class Reference(msgspec.Struct, frozen=True):
    subject: str
    version: int


class Registered(msgspec.Struct, frozen=True, rename="camel"):
    schema: str
    schema_type: str | None = None  # Avro, where the registry does not say
    references: list[Reference] | None = None


class _Refusal(msgspec.Struct):
    error_code: int = 0


class SchemaRegistry:
    """`url` may hold a user and a password. Calls block; one that fails raises `Failure`."""

    def __init__(self, url: str) -> None:
        if not url:
            raise BadInput('format = "registry" needs the address in DECIBAN_SCHEMA_REGISTRY')
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise BadInput("DECIBAN_SCHEMA_REGISTRY must start with http:// or https://")
        self.address = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl().rstrip("/")
        self._login = ""
        if parts.username:
            pair = f"{unquote(parts.username)}:{unquote(parts.password or '')}"
            self._login = f"Basic {base64.b64encode(pair.encode()).decode()}"

    def by_id(self, schema_id: int) -> Registered | None:
        return self._get(f"/schemas/ids/{schema_id}")

    def by_reference(self, reference: Reference) -> Registered | None:
        subject = quote(reference.subject, safe="")
        return self._get(f"/subjects/{subject}/versions/{reference.version}?deleted=true")

    def _get(self, path: str) -> Registered | None:
        request = urllib.request.Request(self.address + path)
        if self._login:
            request.add_unredirected_header("Authorization", self._login)
        try:
            try:
                with urllib.request.urlopen(request, timeout=_TIMEOUT_SECONDS) as response:
                    return msgspec.json.decode(response.read(limits.RECORD_BYTES), type=Registered)
            except urllib.error.HTTPError as error:
                # Only the registry's own word makes a schema unknown: a proxy says 404 too.
                with error:
                    if error.code == http.HTTPStatus.NOT_FOUND and _is_unknown(error.read()):
                        return None
                raise
        except (OSError, http.client.HTTPException, ValueError) as error:
            cause = getattr(error, "reason", error)
            raise Failure(f"cannot use the schema registry at {self.address}: {cause}") from None


def _is_unknown(body: bytes) -> bool:
    try:
        return msgspec.json.decode(body, type=_Refusal).error_code in _NO_SUCH_SCHEMA
    except ValueError:
        return False
