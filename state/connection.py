"""Reaching Redis, directly or through Sentinel, and judging whether it will keep a model."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Final
from urllib.parse import urlsplit

import redis.asyncio as redis
from redis.asyncio.connection import parse_url
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff
from redis.exceptions import BusyLoadingError, OutOfMemoryError, RedisError, ResponseError

from state.errors import Damaged, Refused, Unavailable

TIMEOUT_SECONDS: Final = 10


def address_of(url: str) -> str:
    """The URL without its user, password and options."""
    url = re.sub(r"password=[^&]*", "", url)
    return re.sub(r"(?s)^(\w[\w+]*://)?.*@", r"\1", url).partition("?")[0]


def connect(url: str, password: str = "") -> redis.Redis:
    """A client for `redis://`, `rediss://`, `unix://` or `redis[s]+sentinel://HOSTS/NAME[/DB]`."""
    options: dict[str, Any] = {
        # Callers wait under one timeout. The client's own costs a task for every command.
        "socket_timeout": None,
        "socket_connect_timeout": 3,
        # A write that timed out may have happened, so the client must never repeat one.
        "retry": Retry(NoBackoff(), 0),
        "protocol": 2,
        "password": password or None,
    }
    try:
        if re.search(r"://[^/?#]*:[^/?#]*[/?#](?!.*password=).*@", url):
            raise ValueError  # a password with / ? or # in it, whose start would pass for the port
        if "+sentinel://" in url:
            return _through_sentinel(url, options)
        client: redis.Redis = redis.from_url(url, **options)
    except ValueError:
        raise Unavailable(
            f"{address_of(url)} is not a Redis URL; write it like redis://localhost:6379/0, "
            "with any password percent-encoded or in DECIBAN_REDIS_PASSWORD"
        ) from None
    return client


def _through_sentinel(url: str, options: dict[str, Any]) -> redis.Redis:
    parts = urlsplit(url)
    credentials, _, hosts = parts.netloc.rpartition("@")
    name, _, database = parts.path.strip("/").partition("/")
    given: dict[str, Any] = dict(parse_url(f"redis://{credentials}@_/{database}?{parts.query}"))
    del given["host"]
    sentinel_password = given.pop("sentinel_password", None)
    options |= given
    if parts.scheme.startswith("rediss"):
        options["ssl"] = True
    to_sentinels = options | {"db": 0, "username": None, "password": sentinel_password}
    addresses = [urlsplit(f"//{host}") for host in hosts.split(",")]
    sentinel = redis.Sentinel(
        [(address.hostname or "localhost", address.port or 26379) for address in addresses],
        sentinel_kwargs=to_sentinels | {"socket_timeout": 1},
        **options,
    )
    client: redis.Redis = sentinel.master_for(name)
    return client


@contextmanager
def plain_errors(address: str) -> Iterator[None]:
    """Turn the client's exceptions, and the scripts' refusals, into the store's own."""
    try:
        yield
    except (RedisError, OSError) as error:
        code, _, why = str(error).partition(" ")
        if code == "REFUSED":
            raise Refused(why) from None
        if code == "DAMAGED":
            raise damaged(address, why) from None
        raise Unavailable(f"cannot use Redis at {address}: {_cause(error)}") from None


def _cause(error: Exception) -> str:
    """The client's message, without the settings or the arguments that some of them quote."""
    if isinstance(error, redis.sentinel.MasterNotFoundError):
        return "no master found"
    if isinstance(error, TimeoutError):
        return "it did not answer in time"
    if isinstance(error, OutOfMemoryError) or "'maxmemory'" in str(error):
        return "it is full. Raise its maxmemory"
    cause = str(error).rpartition("of pipeline caused error: ")[2]
    return re.split(r", with args| script: ", cause)[0] or type(error).__name__


def damaged(address: str, why: str) -> Damaged:
    return Damaged(
        f"Redis at {address} has lost part of a model: {why}. Restore Redis, or run "
        "`deciban model import` with a backup, or `deciban model reset` to start empty"
    )


async def risks(client: redis.Redis) -> list[str]:
    """The server's settings that can lose a model, each with its remedy."""
    try:
        # INFO, since hosted servers forbid CONFIG.
        info = await client.info()
    except ResponseError:
        return ["Redis does not allow INFO, so its eviction and persistence were not checked."]
    if info.get("loading"):
        raise BusyLoadingError("it is loading its data")  # and reports no append-only file
    found = []
    if info.get("maxmemory") and info.get("maxmemory_policy") != "noeviction":
        found.append(
            f"Redis evicts keys ({info['maxmemory_policy']}), which can delete part of a model. "
            "Set maxmemory-policy to noeviction."
        )
    if not info.get("aof_enabled"):
        found.append(
            "Redis has no append-only file, so a restart loses all it has not saved. "
            "Set appendonly to yes."
        )
    return found
