"""Reaching Kafka. aiokafka and kafka-python take the same options."""

import asyncio
import logging
import ssl
from collections import deque
from contextlib import suppress
from typing import Any

from pipeline.errors import BadInput, Failure
from pipeline.settings.service import Environment

_hanging_up: set[asyncio.Task[None]] = set()  # the loop keeps only weak references


class _BootstrapCause(logging.Handler):
    """kafka-python times out on a wrong password or certificate, and only logs why."""

    def __init__(self) -> None:
        super().__init__()
        self._causes: deque[str] = deque(maxlen=16)

    def take(self) -> str:
        """The fullest account: some attempts see only the broker hang up."""
        causes, self._causes = self._causes, deque(maxlen=16)
        return max([*causes], key=len, default="it does not answer")

    def emit(self, record: logging.LogRecord) -> None:
        if str(record.msg).startswith("Bootstrap connection") and isinstance(record.args, tuple):
            self._causes.append(str(record.args[1]))


_bootstrap_cause = _BootstrapCause()
logging.getLogger("kafka.net.manager").addHandler(_bootstrap_cause)


def kafka_options(environment: Environment) -> dict[str, Any]:
    options: dict[str, Any] = {
        "bootstrap_servers": [address.strip() for address in environment.kafka.split(",")],
        "client_id": environment.prefix,
        "security_protocol": environment.kafka_protocol,
    }
    if environment.kafka_protocol.endswith("SSL"):
        options["ssl_context"] = _tls(environment)
    if environment.kafka_protocol.startswith("SASL"):
        if not (environment.kafka_user and environment.kafka_password):
            raise BadInput("SASL needs DECIBAN_KAFKA_USER and DECIBAN_KAFKA_PASSWORD")
        options["sasl_mechanism"] = environment.kafka_mechanism
        options["sasl_plain_username"] = environment.kafka_user
        options["sasl_plain_password"] = environment.kafka_password
    return options


def kafka_failure(environment: Environment, error: BaseException, doing: str = "") -> Failure:
    cause = str(error) or type(error).__name__
    if "Unable to bootstrap from [" in cause:
        cause = _bootstrap_cause.take()
    if environment.kafka_password:
        cause = cause.replace(environment.kafka_password, "…")
    address = environment.kafka.rpartition("@")[2]
    return Failure(f"cannot use Kafka at {address}: {cause}" + (f" ({doing})" if doing else ""))


async def hang_up(client: Any, connections: Any, seconds: float) -> None:
    """Stop an aiokafka producer or consumer, waiting no longer than this.

    Its `stop` runs on in a task of its own. Cancelled half-way it would leave the heartbeat
    running, and the partitions held; and it can itself raise `CancelledError`.
    """

    async def stop() -> None:
        with suppress(Exception):
            try:
                await client.stop()
            finally:
                await connections.close()

    task = asyncio.create_task(stop())
    _hanging_up.add(task)
    task.add_done_callback(_hanging_up.discard)
    await asyncio.wait([task], timeout=seconds)


def _tls(environment: Environment) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=environment.kafka_ca or None)
        if environment.kafka_certificate:
            context.load_cert_chain(environment.kafka_certificate, environment.kafka_key or None)
    except OSError as error:
        raise BadInput(
            f"cannot read DECIBAN_KAFKA_CA, DECIBAN_KAFKA_CERTIFICATE or DECIBAN_KAFKA_KEY: {error}"
        ) from None
    return context
