"""The routes under /v1, and their description."""

from collections.abc import Mapping
from http import HTTPStatus
from typing import Any, Final, TypeVar

import msgspec
from aiohttp import web
from aiohttp.typedefs import Handler

from pipeline.errors import Failure
from pipeline.settings.service import Settings
from pipeline.web.access import Gate
from pipeline.web.bodies import Allowance, Reading
from pipeline.web.labeller import Labeller
from pipeline.web.openapi import LABELS_PATH, SCORE_PATH, describe
from pipeline.web.refusals import Problem, Refusal, unavailable, unreadable
from pipeline.web.scorer import Scorer
from state.errors import StoreError

Named = TypeVar("Named")
_encode: Final = msgspec.json.Encoder().encode
_TRUTHS: Final = {"true": True, "1": True, "false": False, "0": False}


def api_routes(
    settings: Settings, scorers: Mapping[str, Scorer], labellers: Mapping[str, Labeller]
) -> list[web.RouteDef]:
    given, allowance = settings.environment, Allowance()
    to_score = Gate(given.http, "DECIBAN_SCORE_TOKEN", given.score_token)
    to_label = Gate(given.http, "DECIBAN_LABEL_TOKEN", given.label_token)
    either = "DECIBAN_SCORE_TOKEN or DECIBAN_LABEL_TOKEN"
    to_read = Gate(given.http, either, given.score_token, given.label_token)

    async def score(request: web.Request) -> web.Response:
        to_score.admit(request)
        scorer, dry_run = of_detector(scorers, request), _is_dry_run(request)
        with Reading(allowance) as reading:
            body = await reading.body(request)
            answers = await scorer.score(body, dry_run)
        if body.is_batch:
            return _json(answers)
        if isinstance(answers[0], Problem):
            raise unreadable(answers[0])
        return _json(answers[0])

    async def labels(request: web.Request) -> web.Response:
        to_label.admit(request)
        labeller = of_detector(labellers, request)
        if request.query_string:
            raise _bad_query("this route takes no query, and has no dry run")
        with Reading(allowance) as reading:
            body = await reading.body(request)
            return _json(await labeller.label(body.records), HTTPStatus.ACCEPTED)

    async def description(request: web.Request) -> web.Response:
        to_read.admit(request)
        return _json(describe(settings))

    return [
        web.post(SCORE_PATH, _refusing_in_json(score)),
        web.post(LABELS_PATH, _refusing_in_json(labels)),
        web.get("/openapi.json", _refusing_in_json(description)),
    ]


def of_detector(named: Mapping[str, Named], request: web.Request) -> Named:
    try:
        return named[request.match_info["detector"]]
    except KeyError:
        why = f"no detector has that name; there are {', '.join(named)}"
        raise Refusal(HTTPStatus.NOT_FOUND, "no_detector", why) from None


def _is_dry_run(request: web.Request) -> bool:
    """A misspelt query is refused, or its events would count."""
    if not request.query_string:
        return False
    if list(request.query) != ["dry_run"] or request.query["dry_run"].lower() not in _TRUTHS:
        raise _bad_query("the only query is dry_run=true or dry_run=false")
    return _TRUTHS[request.query["dry_run"].lower()]


def _bad_query(message: str) -> Refusal:
    return Refusal(HTTPStatus.BAD_REQUEST, "bad_query", message)


def _refusing_in_json(handler: Handler) -> Handler:
    async def handle(request: web.Request) -> web.StreamResponse:
        try:
            return await handler(request)
        except (Refusal, Failure, StoreError) as error:
            refusal = error if isinstance(error, Refusal) else unavailable(error)
            response = _json(refusal.problem, refusal.status)
            response.headers.update(refusal.headers)
            return response

    return handle


def _json(value: Any, status: int = HTTPStatus.OK) -> web.Response:
    return web.Response(body=_encode(value), status=status, content_type="application/json")
