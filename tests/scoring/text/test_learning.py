import math

import numpy as np
import pytest

from scoring import engine
from scoring.cases import log_odds
from scoring.tables import new_table
from scoring.text import slots
from scoring.text.model import HALF_LIFE
from tests.scoring.text.corpus import (
    Language,
    evidence,
    new,
    retract,
    score,
    teach,
    trained,
)


def counts(model):
    rows = model.learnt.text.slots.rows
    return rows["bad"].tobytes(), rows["good"].tobytes(), model.learnt.text.totals.tolist()


def blocked(model, texts):
    return np.mean(log_odds(score(model, texts).facts) > math.log(9))


def test_probabilities_are_true_when_labels_are_noisy():
    language = Language()
    texts, labels = language.stream(8000)
    labels = np.array([bad ^ (language.random.random() < 0.1) for bad in labels])
    chances = 1 / (1 + np.exp(-log_odds(teach(new(), texts, labels)[0].facts)))[2000:]
    for group in (chances < 0.5, chances >= 0.5):
        assert chances[group].mean() == pytest.approx(labels[2000:][group].mean(), abs=0.03)


def test_a_mails_details_are_evidence_without_its_text():
    model = new()
    details = ["link: evil.example", "link: bank.example"]
    teach(model, [""] * 200, [1, 0] * 100, details * 100)
    evil, bank = evidence(model, ["", ""], details)
    assert evil > 2 and bank < -2


def test_a_new_campaign_is_learnt_from_50_labels_after_200_000():
    language = Language()
    model = trained(language, 200_000)
    # The hard case: half of its words have always been honest.
    campaign = language.words(20) + language.honest[:20]
    assert blocked(model, language.texts(campaign, 300)) < 0.1
    teach(model, *language.stream(50, campaign))
    assert blocked(model, language.texts(campaign, 300)) > 0.9
    assert blocked(model, language.texts(language.honest, 300)) < 0.01


def test_a_retraction_restores_the_counts_exactly_and_the_score_nearly():
    language = Language()
    model = trained(language, 500)
    text = language.texts(language.honest, 1)
    counted, before = counts(model), evidence(model, text)[0]
    taught = teach(model, text, [1])
    moved = evidence(model, text)[0] - before
    retract(model, *taught)
    assert counts(model) == counted
    assert moved > 3 and abs(evidence(model, text)[0] - before) < moved / 4


def test_a_retraction_takes_back_only_what_has_not_faded():
    language, model, without = Language(), new(), new()
    first, later = language.stream(20), language.stream(3000)
    for each in (model, without):
        each.learnt.text.clock[0] = HALF_LIFE - 20
    taught = teach(model, *first)
    without.learnt.text.clock[0] += 20
    for each in (model, without):
        teach(each, *later)
    assert (model.learnt.text.slots.rows["good"] % 1 == 0.5).any()
    retract(model, *taught)
    assert counts(model) == counts(without)


def test_counts_halve_in_each_round_until_the_slot_is_emptied():
    table, totals = new_table(16, slots.SLOT), np.array([8.0, 8.0])
    table = table._replace(rows=table.rows.view(np.recarray))
    table.rows[:] = (1, 0, 2, 1)
    for clock in range(2 * 5):
        slots.fade(table, totals, clock, 5)
    assert set(table.rows["bad"]) == {0.5} and table.changed.all() and totals.tolist() == [4, 4]
    for clock in range(2 * 5, 8 * 5):
        slots.fade(table, totals, clock, 5)
    assert not any(table.rows.tobytes())


def test_every_row_that_a_label_changes_is_flagged():
    language = Language()
    model = trained(language, 300)
    table = model.learnt.text.slots
    before, table.changed[:] = table.rows.copy(), False
    teach(
        model,
        [" ".join(language.texts(language.honest, 2) + language.texts(language.spam, 2))],
        [0],
    )
    assert table.changed[table.rows != before].all()


def test_unusual_words_are_evidence_before_any_label():
    language, model = Language(), new()
    assert evidence(model, ["the first message of all"])[0] == 0
    usual = evidence(model, language.texts(language.honest, 3000))[-500:]
    strange = evidence(model, [" ".join(language.words(12)) for _ in range(50)])
    assert np.median(strange) > usual.max() and abs(usual.mean()) < 0.05


def test_a_replica_follows_the_vocabulary_without_the_text():
    language, model, replica = Language(), new(), new()
    cases = score(model, language.texts(language.honest, 21_000))
    engine.follow(replica, cases.facts, cases.mentions, engine.new_undo(cases.mentions))
    assert 0 < model.live.words["total"][0] < 3 * 21_000
    assert replica.live.words.tobytes() == model.live.words.tobytes()


def test_plain_is_bernoulli_naive_bayes_as_worked_by_hand():
    model = new(plain=True)
    teach(model, ["Win cash!", "win win", "lunch"], [1, 1, 0])
    # θ in spam and in ham: win 3/4 and 1/3, cash 2/4 and 1/3, lunch 1/4 and 2/3.
    win, no_cash, no_lunch = (3 / 4) / (1 / 3), (2 / 4) / (2 / 3), (3 / 4) / (1 / 3)
    expected = math.log(win * no_cash * no_lunch)
    assert evidence(model, ["win today"])[0] == pytest.approx(expected)


def test_plain_matches_the_textbook_sum_over_a_large_vocabulary_after_retractions():
    language, model = Language(sizes=(7, 9)), new(plain=True)
    language.common = language.common[:8]
    texts, labels = language.stream(2000)
    teach(model, texts, labels)
    retract(model, *teach(model, *language.stream(50, language.words(30))))
    text, expected = language.text(language.spam), 0.0
    held = [
        [set(t.split()) for t, y in zip(texts, labels, strict=True) if y == bad] for bad in (0, 1)
    ]
    for word in set(" ".join(texts).split()):
        good, bad = ((sum(word in one for one in own) + 1) / (len(own) + 2) for own in held)
        expected += math.log(bad / good if word in text.split() else (1 - bad) / (1 - good))
    assert evidence(model, [text])[0] == pytest.approx(expected, abs=0.05)
