"""Templates in which users' text stays text, and a missing name is an error."""

import jinja2

from pipeline.phrases import percent


def templates_in(package: str, folder: str) -> jinja2.Environment:
    """They may include `palette.css`."""
    own, shared = jinja2.PackageLoader(package, folder), jinja2.PackageLoader("pipeline.pages", ".")
    templates = jinja2.Environment(
        loader=jinja2.ChoiceLoader([own, shared]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        auto_reload=False,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["percent"] = lambda share: "-" if share is None else percent(share)
    return templates
