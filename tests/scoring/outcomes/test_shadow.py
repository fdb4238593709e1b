import numpy as np
import pytest

from scoring.cases import ALLOW, BLOCK, log_odds
from scoring.outcomes.shadow import probability_cheaper, shadow_decides
from tests.scoring.ideal import Stream, alerted, asked


def verdict(live_at, shadow_at, chosen=asked):
    """Both alert above some log-odds. The cheapest place is 0, but rules put the live one off."""
    stream = Stream(false_alarm_cost=1.0, audit_rate=0.05, audits_per_day=2000.0)
    cases, bad = stream.draw(100_000, 0.1, days=5, separation=2.5)
    cases.facts["forced"] = np.where(log_odds(cases.facts) > live_at, BLOCK, ALLOW)
    stream.decide_drawn(cases)
    labelled, lessons = stream.label(cases, bad, chosen(cases))
    facts = labelled.facts
    facts["live_choice"] = facts["decision"]
    facts["shadow_choice"] = np.where(log_odds(facts) > shadow_at, BLOCK, ALLOW)
    return probability_cheaper(stream.model, stream.model.policy, facts, lessons)


@pytest.mark.parametrize("off", [-2, 2])
def test_the_cheaper_detector_is_found_on_either_side_of_the_live_threshold(off):
    assert verdict(live_at=off, shadow_at=0) > 0.95
    assert verdict(live_at=0, shadow_at=off) < 0.05


def test_there_is_no_verdict_without_disagreements_or_without_audits():
    assert verdict(0, 0) is None
    assert verdict(0, 2, chosen=alerted) is None


@pytest.mark.parametrize(("probability", "share"), [(0.3, 0.3), (None, 0.5), (0, 0.02), (1, 0.98)])
def test_thompson_sampling_follows_the_probability_on_audit_samples_too(probability, share):
    facts = Stream(audit_rate=0.1, audits_per_day=1e9).decide(50_000, 0.01)[0].facts
    chosen = shadow_decides(facts["id"], probability)
    assert chosen.mean() == pytest.approx(share, abs=0.01)
    assert chosen[facts["audited"] > 0].mean() == pytest.approx(share, abs=0.03)
