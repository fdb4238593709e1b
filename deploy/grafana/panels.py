"""The few kinds of query and panel that both dashboards are made of."""

from collections.abc import Mapping, Sequence
from string import ascii_uppercase

from grafana_foundation_sdk.builders import common, dashboard, prometheus, stat, timeseries
from grafana_foundation_sdk.models.common import BigValueColorMode, BigValueGraphMode
from grafana_foundation_sdk.models.dashboard import (
    DashboardCursorSync,
    DashboardLinkType,
    DataSourceRef,
    DynamicConfigValue,
    VariableRefresh,
)

Panel = stat.Panel | timeseries.Panel

SOURCE = DataSourceRef("prometheus", "${source}")
CHOSEN = 'detector="$detector"'
SHARE = "percentunit"


def shared(gauge: str) -> str:
    """Every worker reports the same value, so adding them up would count it twice."""
    return f"max(deciban_{gauge}{{{CHOSEN}}})"


def summed(gauge: str) -> str:
    return f"sum(deciban_{gauge}{{{CHOSEN}}})"


def rate(counter: str, by: str) -> str:
    return f"sum by ({by}) (rate(deciban_{counter}{{{CHOSEN}}}[$__rate_interval]))"


def figure(title: str, about: str, unit: str, query: str) -> stat.Panel:
    return (
        stat.Panel()
        .title(title)
        .description(about)
        .datasource(SOURCE)
        .unit(unit)
        .no_value("not known yet")
        .color_mode(BigValueColorMode.NONE)
        .graph_mode(BigValueGraphMode.NONE)
        .reduce_options(common.ReduceDataOptions().calcs(["last"]))
        .with_target(prometheus.Dataquery().ref_id("A").expr(query).instant())
        .span(6)
        .height(4)
    )


def chart(title: str, about: str, unit: str, lines: Mapping[str, str]) -> timeseries.Panel:
    """`lines` maps each legend to its query."""
    panel = (
        timeseries.Panel()
        .title(title)
        .description(about)
        .datasource(SOURCE)
        .unit(unit)
        .legend(common.VizLegendOptions().show_legend(True))
        .span(8)
        .height(8)
    )
    for letter, (legend, query) in zip(ascii_uppercase, lines.items(), strict=False):
        panel.with_target(prometheus.Dataquery().ref_id(letter).legend_format(legend).expr(query))
    return panel


def band(title: str, about: str, unit: str, estimate: str, **more: str) -> timeseries.Panel:
    """An estimate inside its shaded credible interval."""
    ends = {"estimate": "", "low": "_low", "high": "_high"}
    lines = {legend: shared(f"{estimate}{end}_ratio") for legend, end in ends.items()}
    about += " The band is a 90% credible interval. Empty until the labels support it."
    edge = [
        DynamicConfigValue("color", {"mode": "fixed", "fixedColor": "green"}),
        DynamicConfigValue("custom.lineWidth", 0),
        DynamicConfigValue("custom.hideFrom", {"legend": True, "tooltip": False, "viz": False}),
    ]
    shade = [
        DynamicConfigValue("custom.fillBelowTo", "low"),
        DynamicConfigValue("custom.fillOpacity", 20),
    ]
    panel = chart(title, about, unit, lines | more)
    return panel.override_by_name("low", edge).override_by_name("high", edge + shade)


def board(name: str, since: str, panels: Sequence[Panel]) -> dashboard.Dashboard:
    source = dashboard.DatasourceVariable("source").label("Prometheus").type("prometheus")
    detector = (
        dashboard.QueryVariable("detector")
        .label("Detector")
        .datasource(SOURCE)
        .query("label_values(deciban_ready, detector)")
        .refresh(VariableRefresh.ON_TIME_RANGE_CHANGED)
    )
    others = dashboard.DashboardLink("deciban").type(DashboardLinkType.DASHBOARDS).tags(["deciban"])
    built = (
        dashboard.Dashboard(f"deciban: {name}")
        .uid(f"deciban-{name}")
        .tags(["deciban"])
        .time(f"now-{since}", "now")
        .refresh("10s")
        .tooltip(DashboardCursorSync.CROSSHAIR)
        .link(others.include_vars(True))
        .with_variable(source)
        .with_variable(detector)
    )
    for variable in (source.build(), detector.build()):
        # The SDK fills in these options of interval variables, which Grafana's schema lacks.
        variable.auto = variable.auto_count = variable.auto_min = None
    for number, panel in enumerate(panels, start=1):
        built.with_panel(panel.id(number))
    return built
