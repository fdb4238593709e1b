"""A test waits for a sign of what it expects, and never for a length of time."""

import time
from collections.abc import Callable
from typing import TypeVar

PATIENCE_SECONDS = 120  # generous: a busy machine must not fail a test

T = TypeVar("T")


def wait_until(condition: Callable[[], T], what: str, seconds: float = PATIENCE_SECONDS) -> T:
    """Polls until the condition gives something true, and returns that."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds:g} s for {what}")
        time.sleep(0.05)
    return result


def assert_becomes(read: Callable[[], object], expected: object) -> None:
    """For a value that another process is still bringing about."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while (found := read()) != expected:
        assert time.monotonic() < deadline, f"it stayed {found!r}, and never became {expected!r}"
        time.sleep(0.05)
