"""`deciban plan`: what a detector can achieve, worked out before it is built."""

import json
import math
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import click

from pipeline.commands import quantities
from pipeline.commands.terminal import json_option
from pipeline.errors import BadInput
from pipeline.phrases import crowd, figure, frequency, percent, strength
from scoring import calculators
from scoring.calculators import Record, Shares

Command = TypeVar("Command", bound=Callable[..., Any])

MOST_STAGES = 100
# Priors such as 0.33, 0.33, 0.33 are meant to add up to 1.
ROUNDING = 0.015


def _needs(
    name: str, kind: Callable[[str], Any], metavar: str, text: str, **more: Any
) -> Callable[[Command], Command]:
    return click.option(name, type=kind, metavar=metavar, help=text, required=True, **more)


_base_rate = _needs("--base-rate", quantities.uncertain, "P", "The share of events that are bad.")
_recall = _needs("--recall", quantities.possible, "P", "The share of bad events that alert.")


def _answer(as_json: bool, figures: Mapping[str, object], *lines: str) -> None:
    click.echo(json.dumps(figures) if as_json else "\n".join(lines))


def _frequencies(shares: Shares) -> str:
    size = crowd(shares.caught, shares.false_alarms)
    caught, missed, false_alarms, passed = (figure(share * size) for share in shares)
    bad = (shares.caught + shares.missed) * size
    return (
        f"Of {size:,} events, {figure(bad)} are bad: {caught} are caught and {missed} missed.\n"
        f"Of the {figure(size - bad)} good ones, {false_alarms} raise a false alarm"
        f" and {passed} pass."
    )


@click.group()
def plan() -> None:
    """Calculators for base rates, evidence and costs. Write P as 0.005 or as 0.5%."""


@plan.command()
@_base_rate
@_recall
@_needs("--false-alarm-rate", quantities.probability, "P", "The share of good events that alert.")
@click.option(
    "--stages", type=click.IntRange(1, MOST_STAGES), default=1, help="Tests that must all agree."
)
@json_option
def alarms(
    base_rate: float, recall: float, false_alarm_rate: float, stages: int, as_json: bool
) -> None:
    """How many alerts will be real?"""
    shares = calculators.alarm_shares(base_rate, recall, false_alarm_rate, stages)
    if shares.caught == 0:
        raise BadInput("nothing is caught at this --base-rate, --recall and number of --stages")
    precision = shares.caught / (shares.caught + shares.false_alarms)
    per_catch = shares.false_alarms / shares.caught
    allowed = shares.passed + shares.missed
    npv = shares.passed / allowed if allowed else None
    lines = [
        _frequencies(shares),
        f"Precision {percent(precision)}: {frequency(precision)} alerts are real,"
        f" at {figure(per_catch)} false alarms a catch.",
        "Every event alerts."
        if npv is None
        else f"Of the events allowed, {percent(npv)} are good.",
    ]
    if false_alarm_rate:
        weight = stages * calculators.decibans(recall / false_alarm_rate)
        lines.append(f"An alert weighs {weight:+.1f} dB: {strength(weight)}.")
    if stages > 1:
        lines.append("This assumes that the stages make their mistakes independently.")
    figures = {"precision": precision, "npv": npv, "false_alarms_per_catch": per_catch}
    _answer(as_json, figures, *lines)


@plan.command()
@_base_rate
@_recall
@_needs("--precision", quantities.possible, "P", "The share of alerts that must be real.")
@json_option
def target(base_rate: float, recall: float, precision: float, as_json: bool) -> None:
    """How rare must false alarms be, for the precision wanted?"""
    rate = calculators.false_alarm_rate_for(precision, base_rate, recall)
    _answer(
        as_json,
        {"false_alarm_rate": rate},
        f"For a precision of {percent(precision)}, the false-alarm rate can be at most"
        f" {percent(rate)}: {frequency(rate)} good events.",
        _frequencies(calculators.alarm_shares(base_rate, recall, rate, stages=1)),
    )


@plan.command()
@_needs("--prior", quantities.uncertain, "P", "The probability before the evidence.")
@_needs("--factor", quantities.factor, "F", "A Bayes factor; repeat for each.", multiple=True)
@json_option
def update(prior: float, factor: tuple[float, ...], as_json: bool) -> None:
    """What is the probability after independent pieces of evidence?"""
    score = calculators.to_decibans(prior)
    lines = [f"{score:+6.1f} dB  prior {percent(prior)}"]
    for ratio in factor:
        weight = calculators.decibans(ratio)
        score += weight
        lines.append(f"{weight:+6.1f} dB  factor {ratio:g}: {strength(weight)}")
    probability = calculators.to_probability(score)
    lines.append(f"{score:+6.1f} dB  posterior {percent(probability)}, or {frequency(probability)}")
    _answer(as_json, {"probability": probability, "decibans": score}, *lines)


@plan.command()
@_needs("--prior", quantities.probabilities, "P,P,…", "Each hypothesis's probability.")
@_needs(
    "--likelihood",
    quantities.probabilities,
    "P,P,…",
    "An observation's chance under each hypothesis; repeat for each observation.",
    multiple=True,
)
@json_option
def which(prior: list[float], likelihood: tuple[list[float], ...], as_json: bool) -> None:
    """Which of several explanations is the right one?"""
    if not math.isclose(sum(prior), 1, abs_tol=ROUNDING):
        raise BadInput(f"--prior must add up to 1, and adds up to {sum(prior):g}")
    if any(len(observation) != len(prior) for observation in likelihood):
        raise BadInput(f"each --likelihood needs {len(prior)} numbers, as --prior has")
    try:
        posteriors = calculators.posteriors(prior, likelihood)
    except ValueError as error:
        raise BadInput(f"with this --prior and --likelihood, {error}") from None
    lines = (
        f"Hypothesis {number}: from {percent(before)} to {percent(after)}, or {frequency(after)}"
        for number, (before, after) in enumerate(zip(prior, posteriors, strict=True), start=1)
    )
    _answer(as_json, {"posteriors": posteriors}, *lines)


@plan.command()
@_needs("--probability", quantities.probability, "P", "What a model said of the event.")
@_needs("--trained-rate", quantities.uncertain, "P", "The share of bad events it was trained on.")
@_base_rate
@_needs("--miss-cost", quantities.cost, "C", "The cost of allowing a bad event.")
@_needs("--false-alarm-cost", quantities.cost, "C", "The cost of alerting on a good one.")
@json_option
def decide(
    probability: float,
    trained_rate: float,
    base_rate: float,
    miss_cost: float,
    false_alarm_cost: float,
    as_json: bool,
) -> None:
    """Is an alert worth raising, at the live base rate and these costs?"""
    if miss_cost == false_alarm_cost == 0:
        raise BadInput("--miss-cost and --false-alarm-cost cannot both be 0")
    live = calculators.at_base_rate(probability, trained_rate, base_rate)
    threshold = calculators.cost_threshold(miss_cost, false_alarm_cost)
    alert = live > threshold
    _answer(
        as_json,
        {"probability": live, "threshold": threshold, "alert": alert},
        f"At a base rate of {percent(base_rate)}, the model's {percent(probability)} means"
        f" {percent(live)}: {frequency(live)} such events are bad.",
        f"Allowing one costs {figure(live * miss_cost)} on average,"
        f" and alerting {figure((1 - live) * false_alarm_cost)}.",
        f"The threshold is {percent(threshold)}: {'alert' if alert else 'allow'}.",
    )


@plan.command()
@click.argument("first", type=quantities.record, metavar="HITS/TRIES")
@click.argument("second", type=quantities.record, metavar="HITS/TRIES")
@json_option
def compare(first: Record, second: Record, as_json: bool) -> None:
    """Is the second rate really higher than the first?"""
    chance = calculators.probability_second_better(first, second)
    weight = calculators.to_decibans(chance)
    _answer(
        as_json,
        {"probability_second_better": chance},
        f"{second.hits:,} of {second.tries:,} is better than {first.hits:,} of {first.tries:,}"
        f" with probability {percent(chance)}, from flat priors.",
        f"That is {strength(weight)}.",
    )
