"""Whether the workers keep up, and what they use."""

from grafana_foundation_sdk.builders.dashboard import Dashboard

from deploy.grafana.panels import Panel, board, chart, figure, rate, shared, summed
from pipeline.metrics import SHARED_GAUGES, WORKER_GAUGES

PER_SECOND = "cps"
WORKERS = '{job="deciban"}'


def operations() -> Dashboard:
    durations = rate("batch_duration_seconds_bucket", by="le")
    panels: list[Panel] = [
        figure("Workers ready", "Workers that can score now.", "short", summed("ready")),
        figure("Learners", "There should be exactly one.", "short", summed("learner")),
        figure(
            "Labels waiting", WORKER_GAUGES["waiting_labels"], "short", summed("waiting_labels")
        ),
        figure(
            "Journal reach",
            SHARED_GAUGES["journal_reach_seconds"],
            "s",
            shared("journal_reach_seconds"),
        ),
        chart(
            "Events",
            "Events scored, by decision.",
            PER_SECOND,
            {"{{decision}}": rate("events_total", by="decision")},
        ),
        chart(
            "Lag",
            "Records in Kafka that have not been read yet.",
            "short",
            {"events": summed("consumer_lag_records"), "labels": summed("label_lag_records")},
        ),
        chart(
            "Batch latency",
            "From a batch of events in hand to its commit in Redis. Batches grow with the lag.",
            "s",
            {
                "median": f"histogram_quantile(0.5, {durations})",
                "99th percentile": f"histogram_quantile(0.99, {durations})",
            },
        ),
        chart(
            "Labels",
            "Labels learnt as bad or good, and those that taught no new event.",
            PER_SECOND,
            {
                "{{label}}": rate("labels_total", by="label"),
                "{{outcome}}": rate("other_labels_total", by="outcome"),
            },
        ),
        chart(
            "Dead letters",
            "Records that could not be used, by reason.",
            PER_SECOND,
            {"{{reason}}": rate("dead_letters_total", by="reason")},
        ),
        chart(
            "Redis memory",
            "Of the whole server. The limit shows where maxmemory is set.",
            "bytes",
            {"used": shared("redis_used_bytes"), "limit": shared("redis_limit_bytes")},
        ),
        chart(
            "Events by worker",
            "A worker with none owns no partition.",
            PER_SECOND,
            {"{{instance}}": rate("events_total", by="instance")},
        ),
        chart(
            "Worker CPU",
            "For all detectors. A worker can use about one core.",
            "percentunit",
            {"{{instance}}": f"rate(process_cpu_seconds_total{WORKERS}[$__rate_interval])"},
        ),
        chart(
            "Worker memory",
            "Resident memory, for all detectors.",
            "bytes",
            {"{{instance}}": f"process_resident_memory_bytes{WORKERS}"},
        ),
    ]
    return board("operations", "1h", panels)
