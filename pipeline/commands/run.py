"""`deciban run`."""

import click


@click.command()
def run() -> None:
    """Run a worker: score from Kafka, learn from labels, and serve HTTP."""
    from pipeline.settings.loading import load_settings
    from pipeline.worker.logs import start_logging

    settings = load_settings()
    start_logging(settings.environment.log_format)

    import uvloop

    from pipeline.worker.worker import run_worker

    uvloop.run(run_worker(settings))
