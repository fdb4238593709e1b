"""How a request is refused. Every route raises the same exception, and shows it in its own form."""

from http import HTTPStatus
from typing import Final

import msgspec

RETRY_SECONDS: Final = 1


class Problem(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """Why a request, or one record of a batch, was refused. It never quotes a record."""

    error: str
    reason: str
    index: int | None = None  # of the record, in a batch


class Refusal(Exception):
    def __init__(self, status: int, reason: str, message: str, index: int | None = None) -> None:
        super().__init__(message)
        self.status, self.problem = status, Problem(message, reason, index)

    @property
    def headers(self) -> dict[str, str]:
        if self.status in (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.SERVICE_UNAVAILABLE):
            return {"Retry-After": str(RETRY_SECONDS)}
        return {"WWW-Authenticate": "Bearer"} if self.status == HTTPStatus.UNAUTHORIZED else {}


def unavailable(why: object) -> Refusal:
    return Refusal(HTTPStatus.SERVICE_UNAVAILABLE, "unavailable", str(why))


def past_limit(message: str, index: int | None = None) -> Refusal:
    return Refusal(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, "past_limit", message, index)


def unreadable(problem: Problem) -> Refusal:
    too_much = problem.reason == "past_limit"
    status = HTTPStatus.REQUEST_ENTITY_TOO_LARGE if too_much else HTTPStatus.BAD_REQUEST
    return Refusal(status, problem.reason, problem.error, problem.index)
