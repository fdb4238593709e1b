"""`make servers`: Kafka and Redis in the foreground, with data that lasts until they stop."""

import signal
import socket
import tempfile
from contextlib import suppress
from pathlib import Path

import click

from tests.servers import Kafka, Redis
from tests.servers.ports import LOOPBACK


def require_free(_context: click.Context, _option: click.Option, port: int) -> int:
    try:
        socket.create_server((LOOPBACK, port)).close()
    except OSError as error:
        raise click.BadParameter(f"port {port} is taken") from error
    return port


@click.command()
@click.option("--kafka-port", default=9092, callback=require_free)
@click.option("--redis-port", default=6379, callback=require_free)
def serve(kafka_port: int, redis_port: int) -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with (
        suppress(KeyboardInterrupt),
        tempfile.TemporaryDirectory(prefix="deciban-servers-") as folder,
        Redis(Path(folder, "redis"), redis_port) as redis,
        Kafka(Path(folder, "kafka"), kafka_port) as kafka,
    ):
        click.echo(f"Kafka is at {kafka.address} and Redis at {redis.url}. Ctrl-C stops both.")
        signal.pause()


serve()
