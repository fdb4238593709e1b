"""The report: one page that needs nothing from anywhere else, and runs no script."""

from collections.abc import Sequence

from pipeline.backtest import wording
from pipeline.backtest.charts import Chart
from pipeline.backtest.mistakes import Mistake
from pipeline.backtest.summary import Summary
from pipeline.pages.templates import templates_in


def render(
    title: str, summary: Summary, charts: Sequence[Chart], mistakes: Sequence[Mistake], timed: bool
) -> str:
    return (
        templates_in("pipeline.backtest", ".")
        .get_template("report.html")
        .render(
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
    )
