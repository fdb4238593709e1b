"""The report: one page that needs nothing from anywhere else, and runs no script."""

from collections.abc import Sequence

import jinja2

from pipeline.backtest import wording
from pipeline.backtest.charts import Chart
from pipeline.backtest.mistakes import Mistake
from pipeline.backtest.summary import Summary
from pipeline.phrases import percent


def render(
    title: str, summary: Summary, charts: Sequence[Chart], mistakes: Sequence[Mistake], timed: bool
) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("pipeline.backtest", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["percent"] = lambda share: "-" if share is None else percent(share)
    return environment.get_template("report.html").render(
        title=title,
        summary=summary,
        headline=wording.headline(summary),
        notes=wording.notes(summary),
        sections=wording.sections(summary),
        rules=wording.rule_lines(summary),
        charts=charts,
        mistakes=mistakes,
        timed=timed,
    )
