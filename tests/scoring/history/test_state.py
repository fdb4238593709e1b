import numpy as np
import pytest

from scoring import cases as case_columns
from scoring import engine, ragged
from scoring.cases import FACT, MENTION
from scoring.history import arithmetic, entities
from scoring.history.model import BIAS
from scoring.model import new_model
from scoring.policy import Policy
from scoring.reasons import strongest
from tests.scoring.history.scorer import DAY, Scorer, arrays, contents, payments


def mixed_traffic(count=3000):
    events = payments(count, 10)
    for event in events[::25]:
        event.update(bad=True, amount=event["amount"] * 5)
    events[100]["time"] += 9000 * DAY
    return events


def crowd(scorer, count, start, seed):
    """One event each from users never seen before."""
    facts, mentions = np.zeros(count, FACT), np.zeros(count, MENTION)
    template = scorer.cases([{"time": start, "user": "anyone", "amount": 5}])
    facts[:], mentions[:] = template.facts, template.mentions.data
    mentions["key"] = np.random.default_rng(seed).integers(1, 1 << 64, count, np.uint64)
    blank = ragged.blank(count)
    return case_columns.Cases(facts, ragged.Ragged(mentions, np.arange(count + 1)), blank, blank)


def test_batch_size_changes_no_score():
    events, whole, pieces = mixed_traffic(), Scorer(), Scorer()
    for scorer in (whole, pieces):
        scorer.backtest(events[:2500])
    singly = [pieces.score([event]).facts["evidence"][0] for event in events[2500:]]
    assert whole.score(events[2500:]).facts["evidence"].tolist() == singly


def test_a_replica_that_follows_the_log_ends_bit_equal():
    leader, replica = Scorer(capacity=256), Scorer(capacity=256)
    cases = leader.backtest(mixed_traffic())
    cases.mentions.data["readings"] = 0
    engine.follow(replica.model, cases.facts, cases.mentions, engine.new_undo(cases.mentions))
    assert contents(replica.model.live.activity) == contents(leader.model.live.activity)
    assert contents(replica.model.live.traffic) == contents(leader.model.live.traffic)


def test_undoing_a_batch_restores_activity_even_after_evictions():
    scorer, events = Scorer(capacity=256), mixed_traffic()
    scorer.score(events[:50])
    before = contents(scorer.model.live.activity)
    scorer.score(events[50:])
    assert contents(scorer.model.live.activity) != before
    entities.undo_activity(scorer.model.live.activity, scorer.undo)
    assert contents(scorer.model.live.activity) == before


@pytest.mark.parametrize("plain", [False, True])
def test_every_row_that_a_label_changes_is_flagged(plain):
    scorer = Scorer(plain=plain)
    history = scorer.model.learnt.history
    tables = [history.bins.slots, history.network.inner, scorer.model.learnt.reputations]
    before = [table.rows.copy() for table in tables]
    scorer.backtest(mixed_traffic())
    for table, old in zip(tables, before, strict=True):
        assert table.changed[table.rows != old].all()


def test_a_flood_of_new_users_leaves_offenders_known_and_regulars_remembered():
    capacity = 1 << 14
    scorer, known = Scorer(capacity=capacity), [f"u{n}" for n in range(400)]
    events = [{"time": n, "user": user, "amount": 5} for n in range(3) for user in known]
    scorer.teach(scorer.score(events), [1] * 200)
    for user in known[200:250]:
        scorer.label_user(user, 1)
    flood = scorer.replay(crowd(scorer, 20 * capacity, DAY, seed=1))
    scorer.teach(flood, np.arange(20 * capacity) % 400 == 0)
    standings = [scorer.standing(user, DAY) for user in known]
    assert sum(standing.bad > 0.9 for standing in standings[:200]) >= 198
    assert all(standing.verdict == 1 for standing in standings[200:250])
    assert all(standing.events_this_month > 2.9 for standing in standings)


def test_default_tables_take_about_a_hundred_megabytes():
    model = new_model(Policy(), 1)
    parts = (model.live.activity, model.learnt.reputations, model.learnt.history)
    assert sum(array.nbytes for part in parts for array in arrays(part).values()) < 120e6


@pytest.mark.parametrize("plain", [False, True])
def test_the_reasons_add_up_to_the_evidence(plain):
    scorer, events = Scorer(plain=plain), mixed_traffic()
    scorer.backtest(events[:2900])
    history = scorer.model.learnt.history
    # The constant terms have no name of their own.
    history.blend["mean"][:, BIAS] = 0
    history.network.inner.rows["mean"][:, -1] = history.network.inner.rows["mean"][-1, 0] = 0
    cases = scorer.score(events[2900:])
    sums = strongest(scorer.model, cases, scorer.names, 99)[1].sum(axis=1)
    np.testing.assert_allclose(sums, cases.facts["evidence"], atol=0.12)
    assert np.ptp(sums) > 3


def test_extreme_events_leave_every_score_and_every_stored_number_finite():
    random = np.random.default_rng(0)
    amounts = [0.0, -0.0, 5e-324, 1e-9, 1e15, -1e15, np.nan, 12.5]
    events = [
        {
            "time": random.choice([-3.9e9, 0, 1e3, 2.5e11]),
            "user": f"u{random.integers(3)}",
            "amount": random.choice(amounts),
            "currency": f"C{random.integers(100)}" if n % 2 else "",
            "bad": random.random() < 0.3,
            **{f"field{field}": random.integers(3) for field in range(n % 90)},
        }
        for n in range(2000)
    ]
    scorer = Scorer(capacity=64)
    cases = scorer.backtest(events)
    assert np.isfinite(cases.facts["evidence"]).all()
    for name, array in {**arrays(scorer.model.live), **arrays(scorer.model.learnt)}.items():
        assert all(np.isfinite(numbers).all() for numbers in columns_of(array)), name


def columns_of(array):
    if array.dtype.names is None:
        return [array]
    return [column for name in array.dtype.names for column in columns_of(array[name])]


@pytest.mark.parametrize("plain", [False, True])
def test_a_model_of_random_bytes_gives_finite_scores(plain):
    scorer, random = Scorer(capacity=64, plain=plain), np.random.default_rng(0)
    events = mixed_traffic(500)
    scorer.backtest(events)
    live, learnt = scorer.model.live, scorer.model.learnt
    for part in (live.activity, live.traffic, learnt.reputations, learnt.history):
        for array in arrays(part).values():
            keys = array["key"].copy() if "key" in (array.dtype.names or ()) else None
            array.view(np.uint8)[:] = random.integers(256, size=array.nbytes)
            if keys is not None:
                array["key"] = keys
    cases = scorer.backtest(events)
    assert np.isfinite(cases.facts["evidence"]).all()
    assert np.isfinite(strongest(scorer.model, cases, {}, 5)[1]).all()


def test_the_quick_arithmetic_is_as_close_as_it_says():
    for value in np.geomspace(1e-6, 30, 500):
        assert arithmetic.fade(value, 1.0) == pytest.approx(2**-value, rel=1e-4)
        assert arithmetic.log2(value) == pytest.approx(np.log2(value), abs=1e-3)
