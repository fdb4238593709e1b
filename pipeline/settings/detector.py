"""One detector's settings: a `[detectors.NAME]` table."""

import math
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from pipeline import durations
from pipeline.intake.fields import Fields
from pipeline.settings.rule import Rule
from scoring.policy import Policy

Duration = Annotated[str, Meta(pattern=durations.PATTERN)]
Topic = Annotated[str, Meta(pattern=r"^[A-Za-z0-9._-]{1,249}$")]
Probability = Annotated[float, Meta(gt=0, lt=1)]
Share = Annotated[float, Meta(ge=0, le=1)]
Amount = Annotated[float, Meta(ge=0, le=1e15)]
Megabytes = Annotated[int, Meta(ge=1, le=65536)]


class DetectorSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    enabled: bool = True
    shadow_of: str | None = None  # reads that detector's events and labels, and alerts nobody
    thompson_sampling: bool = False  # a shadow decides as often as it is likely to be cheaper

    topics: tuple[Topic, ...] = ()
    start: Literal["earliest", "latest"] = "earliest"
    format: Literal["json", "registry"] = "json"
    fields: Fields = Fields()
    labels_topic: Topic | None = None
    alerts_topic: Topic | None = None
    audit_topic: Topic | None = None
    emit_scores: bool = False

    model: Literal["default", "plain"] = "default"
    entity_capacity: Annotated[int, Meta(ge=1024, le=1 << 26)] = 1 << 20
    base_rate: Probability = 0.1
    track_base_rate: bool = True
    base_rate_from_imports: bool = True  # a file that gives `base_rate` turns this off

    miss_cost: Amount = 1
    miss_cost_share: Amount = 0
    false_alarm_cost: Amount = 9
    false_alarm_cost_share: Amount = 0
    review_cost: Amount | None = None
    reviews_per_day: Amount | None = None
    max_false_alarm_rate: Probability | None = None
    audit_rate: Share = 0.01
    audits_per_day: Amount = 200
    assume_legit_after: Duration | None = None
    quality_days: Annotated[int, Meta(ge=1, le=90)] = 7

    rules: tuple[Rule, ...] = ()

    label_wait: Duration = "10m"
    journal_retention: Duration | None = None  # 30 days, or `assume_legit_after` if that is longer
    journal_megabytes: Megabytes = 512
    alerts_retention: Duration = "180d"
    alerts_megabytes: Megabytes = 128
    ledger_megabytes: Megabytes = 192

    def __post_init__(self) -> None:
        if not self.miss_cost + self.miss_cost_share:
            raise ValueError("a miss must cost something: set miss_cost or miss_cost_share")
        if not self.false_alarm_cost + self.false_alarm_cost_share:
            raise ValueError("a false alarm must cost something: set false_alarm_cost")
        if self.reviews_per_day is not None and self.review_cost is None:
            raise ValueError("reviews_per_day needs a review_cost, which may be 0")
        if self.thompson_sampling and not self.shadow_of:
            raise ValueError("thompson_sampling is a setting of the shadow")
        names = [rule.name for rule in self.rules]
        if twice := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"two rules are named {twice[0]!r}")
        tested = tuple(sorted({path for rule in self.rules for path in rule.paths()}))
        fields = msgspec.structs.replace(self.fields, tested=tested)
        msgspec.structs.force_setattr(self, "fields", fields)

    def policy(self) -> Policy:
        """The settings that the kernels read, which have the same names there."""
        values: dict[str, Any] = {}
        for name, default in Policy._field_defaults.items():
            value = getattr(self, name)
            if isinstance(value, str):
                value = durations.seconds(value)
            values[name] = math.inf if value is None else type(default)(value)
        return Policy(**values)
