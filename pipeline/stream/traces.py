"""An empty Redis is a new installation only if Kafka has no trace of an older one."""

from pipeline.settings.service import Settings
from pipeline.stream.admin import Admin
from state.connection import address_of, damaged
from state.errors import Damaged


def has_run(admin: Admin, settings: Settings, name: str) -> bool:
    topics = settings.topics(name)
    groups = (settings.events_group(name), settings.labels_group(name))
    return bool(admin.layouts([*topics.events, topics.labels])) and any(
        map(admin.committed, groups)
    )


def wiped(settings: Settings, name: str) -> Damaged:
    address = address_of(settings.environment.redis)
    return damaged(address, f"{name} has run before, and Redis is empty")
