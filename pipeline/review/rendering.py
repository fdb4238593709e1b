"""Templates into responses. A page may load nothing, and run only the script that it came with."""

import base64
import hashlib
from http import HTTPStatus
from typing import Final

from aiohttp import web
from markupsafe import Markup

from pipeline.pages.templates import templates_in
from pipeline.phrases import frequency

_templates: Final = templates_in("pipeline.review", "templates")
_STYLE: Final = "".join(
    _templates.get_template(css).render() for css in ("palette.css", "review.css")
)
_SCRIPT: Final = _templates.get_template("review.js").render()


def _source(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


_HEADERS: Final = {
    "Content-Security-Policy": (
        f"default-src 'none'; style-src {_source(_STYLE)}; script-src {_source(_SCRIPT)}; "
        "img-src data:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}

_templates.globals |= {"style": Markup(_STYLE), "script": Markup(_SCRIPT)}
_templates.filters |= {
    "frequency": frequency,
    "signed": lambda decibans: f"{decibans:+.1f}".replace("-", "−"),
    "money": "{:,.2f}".format,
    "count": "{:,}".format,
    "moment": "{:%Y-%m-%d %H:%M}".format,
}


def page(template: str, status: int = HTTPStatus.OK, **context: object) -> web.Response:
    html = _templates.get_template(template).render(context)
    return web.Response(text=html, status=status, content_type="text/html", headers=_HEADERS)


def see_other(path: str) -> web.Response:
    return web.Response(status=HTTPStatus.SEE_OTHER, headers={"Location": path})
