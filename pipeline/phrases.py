"""Probabilities and weights of evidence, in words that people read correctly."""

import math

# Jeffreys's grades of evidence, each by the decibans at which it starts.
GRADES = ((20, "decisive"), (15, "very strong"), (10, "strong"), (5, "substantial"))
LARGEST_CROWD = 10**9


def figure(number: float) -> str:
    """Three significant digits, or the whole number when that is longer."""
    return f"{number:,.0f}" if 100 <= abs(number) < 1e15 else f"{number:.3g}"


def percent(probability: float) -> str:
    """A percentage that says 100% only of a certainty."""
    if not 0.999 < probability < 1:
        return f"{figure(100 * probability)}%"
    return f"{100 * probability:.{-math.floor(math.log10(1 - probability)) - 1}f}%"


def strength(decibans: float) -> str:
    """Such as "strong evidence against"."""
    decibans = round(decibans, 1)  # as it is shown
    if decibans == 0:
        return "no evidence either way"
    grade = next((word for start, word in GRADES if abs(decibans) >= start), "weak")
    return f"{grade} evidence {'for' if decibans > 0 else 'against'}"


def crowd(*shares: float, least: int = 10_000) -> int:
    """A round number of events, among which each of these shares is at least ten events."""
    size = least
    while size < LARGEST_CROWD and any(0 < share * size < 10 for share in shares):
        size *= 10
    return size


def frequency(probability: float) -> str:
    """Such as "71 in 100"."""
    size = crowd(probability, 1 - probability, least=100)
    return f"{probability * size:,.0f} in {size:,}"
