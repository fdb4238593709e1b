"""The routes of the review page."""

import re
import time
from collections.abc import Awaitable, Callable, Mapping
from http import HTTPStatus
from typing import Final
from urllib.parse import parse_qsl

from aiohttp import web
from aiohttp.typedefs import Handler

from pipeline.agents.station import Station
from pipeline.errors import Failure
from pipeline.intake.verdicts import BAD_WORDS, GOOD_WORDS
from pipeline.review.desk import Desk
from pipeline.review.exhibit import exhibit
from pipeline.review.history import glances
from pipeline.review.rendering import page, see_other
from pipeline.review.sittings import Badge, Cookies, Sitting
from pipeline.settings.service import Environment
from pipeline.web.access import Gate
from pipeline.web.api import of_detector
from pipeline.web.labeller import Labeller
from pipeline.web.refusals import Refusal, unavailable
from state.errors import StoreError

HOME: Final = "/review"
_CASE: Final = re.compile("[0-9a-f]{16}")

View = Callable[[web.Request, Desk, str, Sitting], Awaitable[web.Response]]


def review_routes(
    environment: Environment, stations: Mapping[str, Station], labellers: Mapping[str, Labeller]
) -> list[web.RouteDef]:
    gate = Gate(environment.http, "DECIBAN_LABEL_TOKEN", environment.label_token)
    cookies = Cookies(environment.label_token, environment.prefix)
    desks = {
        name: Desk(station, labellers[name])
        for name, station in stations.items()
        if not station.settings.shadow_of
    }

    async def home(_: web.Request) -> web.Response:
        return see_other(f"{HOME}/{next(iter(desks), '')}")

    async def sign_in(request: web.Request) -> web.Response:
        gate.check_origin(request)
        form = await _form(request)
        if not gate.opens_to(form.get("token", "")):
            return page("sign-in.html", HTTPStatus.UNAUTHORIZED, wrong=True, to=form.get("to", ""))
        wanted = form.get("to")
        response = see_other(f"{HOME}/{wanted}" if wanted in desks else HOME)
        cookies.write(request, response, Badge(), HOME)
        return response

    def seated(view: View) -> Handler:
        async def handle(request: web.Request) -> web.Response:
            gate.check_origin(request)
            badge = cookies.read(request, Badge)
            if badge is None or badge.expires < time.time():
                if gate.tokens and not gate.has_bearer(request):
                    wanted = request.match_info["detector"]
                    return page("sign-in.html", HTTPStatus.UNAUTHORIZED, wrong=False, to=wanted)
                badge = Badge()
            desk, sitting = of_detector(desks, request), cookies.read(request, Sitting) or Sitting()
            response = await view(request, desk, badge.reviewer, sitting)
            cookies.write(request, response, badge, HOME)
            cookies.write(request, response, sitting, f"{HOME}/{desk.station.name}")
            return response

        return handle

    async def show(_: web.Request, desk: Desk, reviewer: str, sitting: Sitting) -> web.Response:
        queue, event, upcoming = await desk.spread(reviewer, sitting)
        notice, sitting.notice = sitting.notice, ""
        return page(
            "review.html",
            detectors=list(desks),
            detector=desk.station.name,
            waiting=len(queue),
            case=event and await exhibit(desk.station.replica, queue, event),
            upcoming=[glances(one)[0] for one in upcoming.values()],
            sitting=sitting,
            notice=notice,
        )

    return [
        web.get("/", home),
        web.get(HOME, home),
        web.post(HOME, _refusing_in_html(sign_in)),
        web.get(HOME + "/{detector}", _refusing_in_html(seated(show)), allow_head=False),
        web.post(HOME + "/{detector}", _refusing_in_html(seated(_act))),
    ]


async def _act(request: web.Request, desk: Desk, reviewer: str, sitting: Sitting) -> web.Response:
    form = await _form(request)
    action, named = form.get("do", ""), _CASE.fullmatch(form.get("case", ""))
    if action == "revisit":
        sitting.skipped = []
    elif named and action in (*BAD_WORDS, *GOOD_WORDS):
        await desk.label(reviewer, sitting, int(named[0], 16), action)
    elif named and (
        act := {"undo": desk.undo, "skip": desk.skip, "open": desk.turn_to}.get(action)
    ):
        await act(reviewer, sitting, int(named[0], 16))
    else:
        raise Refusal(HTTPStatus.BAD_REQUEST, "bad_form", "the form names no case, or no action")
    return see_other(f"{HOME}/{desk.station.name}")


async def _form(request: web.Request) -> dict[str, str]:
    return dict(parse_qsl((await request.read()).decode(errors="replace")))


def _refusing_in_html(handler: Handler) -> Handler:
    async def handle(request: web.Request) -> web.StreamResponse:
        try:
            return await handler(request)
        except (Refusal, Failure, StoreError) as error:
            refusal = error if isinstance(error, Refusal) else unavailable(error)
            heading = HTTPStatus(refusal.status).phrase
            response = page("refused.html", refusal.status, heading=heading, why=str(refusal))
            response.headers.update(refusal.headers)
            return response

    return handle
