"""How good the decisions are."""

from grafana_foundation_sdk.builders.dashboard import Dashboard

from deploy.grafana.panels import SHARE, Panel, band, board, chart, figure, shared
from pipeline.metrics import ESTIMATES, SHARED_GAUGES


def quality() -> Dashboard:
    headlines = {"precision": "Precision", "recall": "Recall", "false_alarm": "False alarms"}
    panels: list[Panel] = [
        *(
            figure(title, ESTIMATES[name], SHARE, shared(f"{name}_ratio"))
            for name, title in headlines.items()
        ),
        figure("Labels learnt", SHARED_GAUGES["model_labels"], "short", shared("model_labels")),
        band(
            "Precision",
            f"{ESTIMATES['precision']} The promised line needs no labels.",
            SHARE,
            "precision",
            promised=shared("expected_precision_ratio"),
        ),
        *(
            band(title, ESTIMATES[name], unit, name)
            for name, title, unit in (
                ("recall", "Recall", SHARE),
                ("false_alarm", "False alarms", SHARE),
                ("false_alarms_per_catch", "False alarms a catch", "short"),
                ("negative_predictive_value", "Negative predictive value", SHARE),
                ("cost_saved", "Cost saved", SHARE),
                ("calibration", "Calibration (1 is right)", "short"),
            )
        ),
        chart(
            "Base rate",
            SHARED_GAUGES["base_rate_ratio"],
            SHARE,
            {"base rate": shared("base_rate_ratio")},
        ),
        chart(
            "Drift",
            f"{SHARED_GAUGES['drift_ratio']} Under 0.1 is steady. Empty until the second day.",
            "short",
            {"population stability index": shared("drift_ratio")},
        ),
    ]
    return board("quality", "6h", panels)
