import math

import numpy as np
import pytest

from pipeline.demo import traffic
from pipeline.detector.detector import Detector
from pipeline.detector.records import explained_records
from pipeline.detector.replay import Replay
from scoring.cases import log_odds
from tests.pipeline.jobs import decoded, rows_of, seconds_of, small, state_of

STREAMS = {"spam": traffic.messages, "fraud": traffic.transactions}


def new(name, more=""):
    return Detector(name, small(name, more).detector(name), key=5)


def trained(name, more=""):
    detector = new(name, more)
    Replay(detector).step(rows_of(detector, list(STREAMS[name](2000, users=60))))
    return detector


def later(name, count):
    return list(STREAMS[name](2000 + count, users=60))[2000:]


def replayed(name, events, delay, size):
    replay = Replay(new(name), delay)
    parts = (events[start : start + size] for start in range(0, len(events), size))
    steps = [replay.step(rows_of(replay.detector, part))[0] for part in parts]
    return np.concatenate([log_odds(scored.cases.facts) for scored in steps])


@pytest.mark.parametrize("name", STREAMS)
def test_batch_size_never_changes_a_score_or_a_decision(name):
    events, outcomes = later(name, 300), set()
    for size in (1, 7, 300):
        detector = trained(name)
        parts = (events[start : start + size] for start in range(0, 300, size))
        outcomes.add(
            b"".join(detector.score(decoded(detector, p)).cases.facts.tobytes() for p in parts)
        )
    assert len(outcomes) == 1


@pytest.mark.parametrize("name", STREAMS)
def test_an_undone_batch_leaves_the_model_as_it_was(name):
    detector = trained(name)
    before = state_of(detector)
    scored = detector.score(decoded(detector, later(name, 200)))
    assert state_of(detector) != before
    detector.undo(scored.undo)
    assert state_of(detector) == before


@pytest.mark.parametrize("name", STREAMS)
@pytest.mark.parametrize("model", ["default", "plain"])
def test_reasons_add_up_to_the_score_and_start_with_the_prior(name, model):
    detector = trained(name, f'model = "{model}"')
    for record in explained_records(detector, detector.score(decoded(detector, later(name, 100)))):
        assert sum(one.decibans for one in record.reasons) == pytest.approx(
            record.decibans, abs=1e-3
        )
        assert record.reasons[0].name.startswith("base rate")
        assert record.probability == pytest.approx(
            1 / (1 + 10 ** (-record.decibans / 10)), rel=1e-3
        )


def test_a_bayes_factor_is_one_more_named_term():
    plain, checked = (
        explained_records(one, one.score(decoded(one, [{"text": "hello", **more}])))[0]
        for one, more in ((trained("spam"), {}), (trained("spam"), {"bayes_factor": 40}))
    )
    assert checked.decibans - plain.decibans == pytest.approx(10 * math.log10(40), abs=1e-3)
    assert {one.name: one.decibans for one in checked.reasons}["Bayes factor"] == 16.02


@pytest.mark.parametrize("name", STREAMS)
@pytest.mark.parametrize("delay", [0, 1800])
def test_no_score_depends_on_its_own_label_or_on_one_not_yet_known(name, delay):
    events, turn = list(STREAMS[name](1500, users=60)), 300
    flipped = [{**one, "label": one["label"] in ("ham", "legit")} for one in events[turn:]]
    true, false = (
        replayed(name, events[:turn] + rest, delay, 400) for rest in (events[turn:], flipped)
    )
    known_at = seconds_of(events[turn]) + delay
    first_told = next(n for n in range(turn + 1, 1500) if seconds_of(events[n]) >= known_at)
    assert np.array_equal(true[:first_told], false[:first_told])
    assert true[first_told] != false[first_told]
