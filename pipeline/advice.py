"""What a detector's labels can and cannot support, and what to do about it, in plain sentences."""

import math
from collections.abc import Iterator
from typing import Final

from pipeline.phrases import percent
from scoring.days import DAY
from scoring.outcomes.quality import Quality, Support
from scoring.policy import Policy
from scoring.prior.base_rate import typical_share

FEW_LABELS: Final = 50  # of the rarer class
MISCALIBRATED: Final = 1.15
PRECISION_GAP: Final = 0.03
LARGE_DRIFT: Final = 0.25
SURPRISING_RATE: Final = 3.0  # times the configured one, or that much less
NOTICEABLE_LAG: Final = 3  # days


def advice(quality: Quality, policy: Policy) -> list[str]:
    """Most pressing first. An empty list means that every figure is supported and looks right."""
    return [
        *_on_the_model(quality.support, policy),
        *_on_missing_figures(quality, policy),
        *_on_the_figures(quality, policy),
    ]


def on_an_import(good: int, bad: int, policy: Policy) -> str | None:
    """What a file's share of bad rows means for the base rate, if the two are far apart."""
    if not good or not bad or not _is_surprising(share := bad / (good + bad), policy):
        return None
    if policy.track_base_rate and policy.base_rate_from_imports and typical_share(good, bad):
        return (
            f"{percent(share)} of these are bad, so live events are expected to be like that."
            " If the file is not typical, set base_rate."
        )
    return (
        f"{percent(share)} of these are bad, and base_rate expects {percent(policy.base_rate)} of"
        f" live events to be. If the file is typical, set base_rate = {share:.2g}."
    )


def _is_surprising(rate: float, policy: Policy) -> bool:
    return max(rate / policy.base_rate, policy.base_rate / rate) > SURPRISING_RATE


def _on_the_model(support: Support, policy: Policy) -> Iterator[str]:
    good, bad = support.good_labels, support.bad_labels
    if not good and not bad:
        audits = (
            "label the events on the audit topic"
            if policy.audit_rate and policy.audits_per_day
            else "raise audit_rate above 0 and label the events on the audit topic"
        )
        yield (
            "No label has been learnt, so scores rest on the base rate alone. Run `deciban train`"
            f" on labelled history, or {audits}."
        )
    elif not good or not bad:
        seen, lacking = ("bad", "good") if bad else ("good", "bad")
        yield (
            f"Every label so far says {seen}, and evidence needs both kinds."
            f" Send some {lacking} examples, with `deciban train` or as labels."
        )
    elif min(good, bad) < FEW_LABELS:
        yield (
            f"The model is young, with {bad:,} bad and {good:,} good labels."
            f" Trust its probabilities once it has {FEW_LABELS} of each."
        )


def _on_missing_figures(quality: Quality, policy: Policy) -> Iterator[str]:
    support = quality.support
    if support.one_sided_labels and not (support.labelled_alerts and support.labelled_allowed):
        yield (
            f"{support.one_sided_labels:,} recent labels were chosen by their outcome, as reports"
            " and chargebacks are. They teach the model, but cannot measure it."
        )
    if support.alerts and quality.precision is None:
        yield (
            f"Precision is unknown: of {support.alerts:,} recent alerts, too few were reviewed."
            " Label some, the right ones as well as the wrong ones."
        )
    if support.events and quality.recall is None:
        yield f"Recall and calibration are unknown: {_why_no_recall(quality, policy)}"
    lag = support.latest_window.stop - support.recall_window.stop
    if support.labelled_allowed and lag >= NOTICEABLE_LAG:
        yield f"Figures on allowed events are at least {lag} days old, as their newest labels are."


def _why_no_recall(quality: Quality, policy: Policy) -> str:
    support = quality.support
    if support.labelled_allowed and support.alerts and quality.precision is None:
        return "they need labels on alerts too."
    if support.labelled_allowed:
        return (
            f"{support.labelled_allowed:,} labelled allowed events are too few to count the misses."
            " Answer more audits, or raise audit_rate, audits_per_day or quality_days."
        )
    if not policy.audit_rate or not policy.audits_per_day:
        return "no allowed event is sampled. Raise audit_rate and audits_per_day above 0."
    if math.isfinite(policy.assume_legit_after):
        days = policy.assume_legit_after / DAY
        return f"no audit sample has yet waited the {days:g} days of assume_legit_after."
    return f"label the events on the audit topic, which has {support.audits:,} recent ones."


def _on_the_figures(quality: Quality, policy: Policy) -> Iterator[str]:
    calibration, precision, claimed = (
        quality.calibration,
        quality.precision,
        quality.expected_precision,
    )
    if calibration and (calibration.low > MISCALIBRATED or calibration.high < 1 / MISCALIBRATED):
        remedy = "Keep labelling" if policy.track_base_rate else "Check base_rate, or track it"
        yield f"Probabilities average {calibration.value:.2g} times the true rate. {remedy}."
    if precision and claimed and precision.high + PRECISION_GAP < claimed:
        yield (
            f"Alerts claim a precision of {percent(claimed)}, and labels show"
            f" {percent(precision.value)}. Keep labelling alerts, and check any rules."
        )
    false_alarms = quality.false_alarm_rate
    if false_alarms and false_alarms.low > policy.max_false_alarm_rate:
        yield (
            f"Labels show a false-alarm rate of {percent(false_alarms.value)}, above"
            " max_false_alarm_rate. Keep labelling alerts, or lower the setting for a margin."
        )
    if not quality.support.labelled_allowed and _is_surprising(quality.base_rate, policy):
        yield (
            f"The base rate is taken to be {percent(quality.base_rate)}, against the configured"
            f" {percent(policy.base_rate)}. No label confirms that yet; audits would."
        )
    if quality.drift is not None and quality.drift > LARGE_DRIFT:
        yield (
            f"The mix of scores has changed sharply (drift {quality.drift:.2f})."
            " Look for a new campaign, or for a change in the input."
        )
