"""Fixtures that give tests real servers and a real browser. A missing one fails the test."""

import shutil
import uuid
from contextlib import ExitStack

import pytest

from tests.seeded import seed_keys
from tests.servers import Prometheus
from tests.servers.provide import kafka_address, redis_address
from tests.servers.registry import Registry
from tests.servers.waiting import PATIENCE_SECONDS


@pytest.fixture(autouse=True)
def seeded_keys():
    seed_keys()


@pytest.fixture(scope="session")
def kafka(tmp_path_factory):
    """The bootstrap address of a broker that all tests share. It creates no topic unasked."""
    with kafka_address(tmp_path_factory.mktemp("kafka")) as address:
        yield address


@pytest.fixture(scope="session")
def redis_url(tmp_path_factory):
    """A Redis that all tests share. Start a `tests.servers.Redis` for one to break."""
    with redis_address(tmp_path_factory.mktemp("redis")) as url:
        yield url


@pytest.fixture(scope="session")
def registry(tmp_path_factory):
    """A schema registry that all tests share, since it is slow to start."""
    with Registry(tmp_path_factory.mktemp("registry")) as registry:
        yield registry


@pytest.fixture
def prefix():
    """Keeps one test's topics, groups and keys apart from every other's."""
    return f"test-{uuid.uuid4().hex[:12]}"


@pytest.fixture
def prometheus(tmp_path_factory):
    """Call it with `host:port` targets to get a Prometheus that scrapes them."""
    with ExitStack() as running:
        yield lambda *targets: running.enter_context(
            Prometheus(tmp_path_factory.mktemp("prometheus"), targets)
        )


# Playwright occupies the thread's event loop, so it must not outlive the module that uses it.
@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=shutil.which("chromium"),  # None picks the one Playwright installed
            args=["--disable-gpu", "--disable-quic"],
        )


@pytest.fixture
def page(browser):
    with browser.new_context(viewport={"width": 1280, "height": 900}) as context:
        context.set_default_timeout(1000 * PATIENCE_SECONDS)
        yield context.new_page()
