"""What a reviewer's browser remembers, in signed cookies. Workers remember nothing of it."""

import base64
import hmac
import secrets
import time
from typing import Final, TypeVar

import msgspec
from aiohttp import web

SIGNED_IN_SECONDS: Final = 12 * 3600
MOST_SKIPPED: Final = 200  # a cookie holds 4 kB

Kept = TypeVar("Kept")


class Badge(msgspec.Struct, frozen=True, array_like=True, tag="badge"):
    """Given for the label token, which it does not contain."""

    reviewer: str = msgspec.field(default_factory=lambda: secrets.token_hex(8))
    expires: float = msgspec.field(default_factory=lambda: time.time() + SIGNED_IN_SECONDS)


class Labelled(msgspec.Struct, frozen=True, array_like=True):
    case: int
    word: str


class Sitting(msgspec.Struct, array_like=True, tag="sitting"):
    """One reviewer's place in one detector's queue."""

    current: int | None = None
    last: Labelled | None = None  # what undo would take back
    skipped: list[int] = []
    notice: str = ""  # shown once

    def skip(self, case: int) -> None:
        self.skipped = [*self.skipped, case][-MOST_SKIPPED:]


class Cookies:
    """Signed with the label token, so every worker reads them, and a new token voids them."""

    def __init__(self, token: str, prefix: str) -> None:
        self._key, self._prefix = token.encode(), prefix

    def read(self, request: web.Request, kind: type[Kept]) -> Kept | None:
        payload, _, signature = request.cookies.get(self._name(kind), "").partition(".")
        if not hmac.compare_digest(signature.encode(errors="replace"), self._signature(payload)):
            return None
        try:
            return msgspec.msgpack.decode(base64.urlsafe_b64decode(payload + "=="), type=kind)
        except ValueError:
            return None

    def write(
        self, request: web.Request, response: web.StreamResponse, value: object, path: str
    ) -> None:
        payload = base64.urlsafe_b64encode(msgspec.msgpack.encode(value)).decode().rstrip("=")
        response.set_cookie(
            self._name(type(value)),
            f"{payload}.{self._signature(payload).decode()}",
            path=path,
            httponly=True,
            samesite="Lax",
            secure=request.headers.get("X-Forwarded-Proto") == "https",
        )

    def _name(self, kind: type) -> str:
        return f"{self._prefix}.{kind.__name__.lower()}"

    def _signature(self, payload: str) -> bytes:
        return hmac.digest(self._key, payload.encode(errors="replace"), "sha256").hex().encode()
