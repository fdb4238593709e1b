import numpy as np
import pytest

from scoring.history.entities import forget_activity, forget_reputation
from tests.scoring.history.scorer import DAY, HOUR, Scorer, decibans

HAM = ["see", "you", "at", "lunch", "today", "the", "meeting", "moved", "call", "mum", "late"]
SPAM = ["win", "free", "prize", "claim", "cash", "now", "urgent", "offer", "click", "bonus"]
PITCH = "claim the lucky cash prize that waits for you at our office today"


def text(random, words):
    return " ".join(random.choice(words, 9))


def chatter(count, seed=0):
    random = np.random.default_rng(seed)
    words = [f"{a}{b}" for a in HAM for b in HAM]
    return [
        {"time": 60.0 * n, "user": f"u{random.integers(500)}", "text": text(random, words)}
        for n in range(count)
    ]


def test_a_senders_burst_is_evidence_before_any_label():
    scorer = Scorer()
    assert decibans(scorer.score(chatter(2000))).max() < 1
    burst = [
        {**event, "time": 2 * DAY + n, "user": "new"} for n, event in enumerate(chatter(200, 1))
    ]
    cases = scorer.score(burst)
    assert decibans(cases)[4] < 1
    assert 5 < decibans(cases)[-1] < 10
    assert scorer.reasons(cases)[0].endswith("events in about an hour")


def test_a_flood_of_one_text_from_many_senders_is_evidence_before_any_label():
    scorer = Scorer()
    cases = scorer.score([{"time": n, "user": f"bot{n}", "text": PITCH} for n in range(200)])
    assert decibans(cases)[0] < 1
    assert 8 < decibans(cases)[-1] < 13
    assert scorer.reasons(cases)[0].startswith("similar text: ")


def test_a_sender_who_is_always_busy_is_not_in_a_burst():
    busy = [{**event, "user": "newsletter"} for event in chatter(5000)]
    assert decibans(Scorer().score(busy))[-1000:].max() < 1


def test_a_long_clean_history_takes_three_decibans_off_spam_at_most():
    random, scorer = np.random.default_rng(0), Scorer(base_rate=0.2)
    events = [
        {
            "time": 600.0 * n,
            "user": f"spammer{n}",
            "text": text(random, SPAM + HAM[:6]),
            "bad": True,
        }
        if n % 5 == 0
        else {"time": 600.0 * n, "user": f"u{n % 49}", "text": text(random, HAM), "bad": False}
        for n in range(5000)
    ]
    scorer.backtest(events)
    spam = {"time": 600.0 * 5000}
    aged = scorer.score([{**spam, "user": "u1", "text": " ".join(SPAM)}])
    scorer.model.learnt.history.blend["mean"] = 0
    text_alone = scorer.score([{**spam, "text": " ".join(SPAM)}])
    assert decibans(aged)[0] > 15
    assert decibans(aged)[0] > decibans(text_alone)[0] - 3.5


def test_history_takes_no_more_off_a_message_however_much_it_has_learnt():
    scorer = Scorer(base_rate=0.5)
    users = [f"new{n}" if n % 2 else "regular" for n in range(4000)]
    scorer.backtest(
        [{"time": HOUR * n, "user": u, "text": "hi", "bad": n % 2} for n, u in enumerate(users)]
    )
    message = {"time": HOUR * 4000, "text": "hi"}
    regular, new = decibans(scorer.score([{**message, "user": user} for user in ("regular", "x")]))
    scorer.model.learnt.history.blend["mean"] = 0
    text_alone = decibans(scorer.score([message]))[0]
    assert regular == pytest.approx(text_alone - 3, abs=0.01)
    assert new > text_alone + 10


@pytest.mark.parametrize("plain", [False, True])
@pytest.mark.parametrize("event", [{"text": "hello"}, {"amount": 5.0}])
def test_a_label_on_a_user_moves_their_scores_at_once_until_it_is_retracted(event, plain):
    scorer, moved = Scorer(plain=plain), []
    for day, label in enumerate([1, 1, 0, -1]):
        scorer.label_user("u", label)
        cases = scorer.score([{"time": day * DAY, "user": "u", **event}])
        moved.append(decibans(cases)[0])
        if label == 1:
            assert scorer.reasons(cases)[0] == "user: account labelled bad"
            assert scorer.standing("u", 0).posterior > 0.5
    assert moved == pytest.approx([20, 20, -3, 0], abs=1)


def test_a_forgotten_user_is_a_stranger_again():
    scorer = Scorer(capacity=8)
    events = [{"time": n, "user": f"u{n % 3}", "amount": 5, "bad": True} for n in range(9)]
    scorer.backtest(events)
    scorer.label_user("u0", 1)
    key, known = scorer.key_of("u0"), scorer.model.learnt.reputations
    known.changed[:] = False
    forget_activity(scorer.model.live.activity, key)
    forget_reputation(known, key)
    assert scorer.standing("u0", 9) is None
    assert key not in known.rows["key"]
    assert known.changed[:3].all()
    assert [scorer.standing(user, 9).bad_in_a_row for user in ("u1", "u2")] == [3, 3]


def test_a_text_too_short_for_a_fingerprint_has_no_history_of_its_own():
    scorer = Scorer(base_rate=0.5)
    scorer.backtest(
        [{"time": n, "text": PITCH if n % 2 else "ok", "bad": n % 2} for n in range(50)]
    )
    names = scorer.reasons(scorer.score([{"time": 50, "text": "ok"}]), most=20)
    assert names
    assert not any(name.startswith("similar text") for name in names)
