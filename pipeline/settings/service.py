"""The settings of a whole installation, and the names that follow from them."""

from typing import Annotated, Literal, NamedTuple

import msgspec
from msgspec import Meta

from pipeline.errors import BadInput
from pipeline.settings.detector import DetectorSettings, Duration

DetectorName = Annotated[str, Meta(pattern=r"^[A-Za-z0-9_-]{1,64}$")]
DEFAULT_INPUTS = {"spam": "messages", "fraud": "transactions"}


class Environment(msgspec.Struct, frozen=True, kw_only=True):
    """Each field is the variable DECIBAN_<FIELD>, or the file that DECIBAN_<FIELD>_FILE names."""

    prefix: Annotated[str, Meta(pattern=r"^[A-Za-z0-9._-]{1,128}$")] = "deciban"
    config: str = ""
    http: Annotated[str, Meta(pattern=r"^.+:\d{1,5}$")] = "127.0.0.1:8642"
    log_format: Literal["text", "json"] = "text"

    kafka: str = "localhost:9092"
    kafka_protocol: Literal["PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"] = "PLAINTEXT"
    kafka_mechanism: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"] = "PLAIN"
    kafka_user: str = ""
    kafka_password: str = ""
    kafka_ca: str = ""  # paths of PEM files
    kafka_certificate: str = ""
    kafka_key: str = ""

    redis: str = "redis://localhost:6379/0"
    redis_password: str = ""
    schema_registry: str = ""
    score_token: str = ""
    label_token: str = ""

    def __repr__(self) -> str:
        return "Environment(...)"  # it holds secrets


class KafkaSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    partitions: Annotated[int, Meta(ge=1, le=10_000)] = 6  # of the busy topics that deciban creates
    session_timeout: Duration = "10s"  # how long a dead worker keeps its partitions


class Config(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """The TOML file."""

    kafka: KafkaSettings = KafkaSettings()
    detectors: dict[DetectorName, DetectorSettings] = {}


class Topics(NamedTuple):
    events: tuple[str, ...]
    labels: str
    alerts: str
    audit: str
    scores: str
    dead_letters: str


class Settings(msgspec.Struct, frozen=True):
    environment: Environment
    kafka: KafkaSettings
    detectors: dict[str, DetectorSettings]  # those that are enabled

    def detector(self, name: str) -> DetectorSettings:
        if name not in self.detectors:
            raise BadInput(f"no detector is named {name!r}; there are {', '.join(self.detectors)}")
        return self.detectors[name]

    def topics(self, name: str) -> Topics:
        given, prefix = self.detector(name), self.environment.prefix
        live = given.shadow_of or name
        return Topics(
            events=given.topics or (f"{prefix}.{DEFAULT_INPUTS.get(live, f'events.{live}')}",),
            labels=given.labels_topic or f"{prefix}.labels.{live}",
            alerts=given.alerts_topic or f"{prefix}.alerts.{live}",
            audit=given.audit_topic or f"{prefix}.audit.{live}",
            scores=f"{prefix}.scores",
            dead_letters=f"{prefix}.dead-letters",
        )

    def own_topics(self, name: str) -> dict[str, int]:
        """The topics to create, with their partitions. An input that the user named is not ours."""
        given, topics, many = self.detector(name), self.topics(name), self.kafka.partitions
        return {
            **({} if given.topics else dict.fromkeys(topics.events, many)),
            **({} if given.labels_topic else {topics.labels: 1}),
            topics.alerts: many,
            topics.audit: 1,
            topics.scores: many,
            topics.dead_letters: 1,
        }

    def events_group(self, name: str) -> str:
        return f"{self.environment.prefix}.{name}"

    def labels_group(self, name: str) -> str:
        return f"{self.environment.prefix}.labels.{name}"
