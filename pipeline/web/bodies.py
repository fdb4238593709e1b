"""Reads the records of a request, within the limits of size, count, rate and time."""

import asyncio
import re
import secrets
import time
import zlib
from functools import cache, cached_property
from http import HTTPStatus
from typing import Any, Final, NamedTuple

import msgspec
from aiohttp import web

from pipeline import limits
from pipeline.web.refusals import Refusal, past_limit

_ARRAY: Final = re.compile(rb"\s*\[")
_split: Final = msgspec.json.Decoder(list[msgspec.Raw]).decode
_TOO_LARGE: Final = f"the request is over {limits.REQUEST_BYTES:,} bytes; send smaller batches"


class Body(NamedTuple):
    records: list[Any]  # each still JSON
    is_batch: bool
    size: int


class Posted:
    """The origin of one batch that came over HTTP. A shadow that reads it gets the same ids."""

    def __init__(self) -> None:
        self._time = time.time()

    @cached_property
    def _name(self) -> str:
        return secrets.token_hex(12)

    def default_id(self, index: int) -> str:
        return f"http:{self._name}:{index}"

    def default_time(self, index: int) -> float:
        return self._time


class Allowance:
    """What a worker may take on: requests in a second, and bytes that it has yet to answer."""

    def __init__(self) -> None:
        self.open_bytes = 0
        self._second, self._requests = 0, 0

    def count_request(self, now: float) -> None:
        if int(now) != self._second:
            self._second, self._requests = int(now), 0
        self._requests += 1
        if self._requests > limits.REQUESTS_PER_SECOND:
            raise _too_many(f"over {limits.REQUESTS_PER_SECOND:,} requests a second; send batches")


class Reading:
    """`with Reading(...)`: the request's bytes count against the allowance until it ends."""

    def __init__(self, allowance: Allowance) -> None:
        allowance.count_request(time.monotonic())
        self._allowance, self._taken = allowance, 0

    def __enter__(self) -> "Reading":
        return self

    def __exit__(self, *_: object) -> None:
        self._allowance.open_bytes -= self._taken

    async def body(self, request: web.Request) -> Body:
        headers, stream = request.headers, request.content
        # A form on another origin cannot send this type.
        if headers.get("Content-Type", "").partition(";")[0].strip().lower() != "application/json":
            raise _unsupported("send `Content-Type: application/json`")
        encoding = headers.get("Content-Encoding", "identity").lower()
        if encoding not in ("identity", "gzip"):
            raise _unsupported("the only Content-Encoding that is read is gzip")
        if (request.content_length or 0) > limits.REQUEST_BYTES:
            raise past_limit(_TOO_LARGE)
        # Most bodies come with their headers, and need no timer.
        data = self._take(stream.read_nowait()) if stream.is_eof() else await self._receive(request)
        if encoding == "gzip":
            self._allowance.open_bytes -= self._taken
            self._taken = 0
            data = self._take(_unzipped(data))
        is_batch = _ARRAY.match(data) is not None
        return Body(_records_of(data) if is_batch else [data], is_batch, len(data))

    async def _receive(self, request: web.Request) -> bytes:
        try:
            async with asyncio.timeout(limits.REQUEST_SECONDS):
                return b"".join([self._take(chunk) async for chunk in request.content.iter_any()])
        except TimeoutError:
            late = f"the body took over {limits.REQUEST_SECONDS} s to arrive"
            raise Refusal(HTTPStatus.REQUEST_TIMEOUT, "past_limit", late) from None
        except (ConnectionError, web.RequestPayloadError):
            raise _malformed("the body ended early") from None

    def _take(self, chunk: bytes) -> bytes:
        self._taken += len(chunk)
        self._allowance.open_bytes += len(chunk)
        if self._taken > limits.REQUEST_BYTES:
            raise past_limit(_TOO_LARGE)
        if self._allowance.open_bytes > limits.OPEN_REQUEST_BYTES:
            raise _too_many(f"over {limits.OPEN_REQUEST_BYTES:,} bytes of requests are waiting")
        return chunk


def _unzipped(data: bytes) -> bytes:
    """It stops one byte past the limit, however much more the data would make."""
    inflater = zlib.decompressobj(wbits=16 + zlib.MAX_WBITS)
    try:
        plain = inflater.decompress(data, limits.REQUEST_BYTES + 1)
    except zlib.error:
        raise _malformed("the body is not gzip") from None
    if len(plain) <= limits.REQUEST_BYTES and (inflater.unused_data or not inflater.eof):
        raise _malformed("the body is not one whole gzip stream")
    return plain


def _records_of(data: bytes) -> list[msgspec.Raw]:
    try:
        if data.count(b",") < limits.REQUEST_EVENTS:
            return _split(data)
        return [*filter(None, msgspec.structs.astuple(_bounded_batch().decode(data)))]
    except msgspec.ValidationError:
        raise past_limit(f"the batch has over {limits.REQUEST_EVENTS:,} records") from None
    except RecursionError:
        raise past_limit(f"the batch is nested over {limits.NESTING} deep") from None
    except ValueError as error:
        raise _malformed(f"the batch is not JSON: {error}") from None


@cache
def _bounded_batch() -> msgspec.json.Decoder[Any]:
    """A list's length is checked only once it is built, and 32 MB of `[0,0,…` builds a gigabyte."""
    places = [(f"r{place}", msgspec.Raw, None) for place in range(limits.REQUEST_EVENTS)]
    batch = msgspec.defstruct("Batch", places, array_like=True, forbid_unknown_fields=True)
    return msgspec.json.Decoder(batch)


def _malformed(message: str) -> Refusal:
    return Refusal(HTTPStatus.BAD_REQUEST, "not_json", message)


def _unsupported(message: str) -> Refusal:
    return Refusal(HTTPStatus.UNSUPPORTED_MEDIA_TYPE, "wrong_type", message)


def _too_many(message: str) -> Refusal:
    return Refusal(HTTPStatus.TOO_MANY_REQUESTS, "too_many", message)
