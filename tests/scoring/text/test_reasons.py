from collections import namedtuple

import numpy as np
import pytest

from scoring.pieces import TEXT, names_of, new_pieces
from scoring.reasons import likely_kinds
from scoring.text.calibration import BIAS, WHOLE
from scoring.text.reasons import offer_text, text_spans, text_wording
from scoring.text.telling import telling_words
from tests.scoring.text.corpus import Language, column, new, retract, score, teach, trained

Reason = namedtuple("Reason", "name log_odds")


@pytest.fixture(scope="module")
def taught():
    language = Language()
    return trained(language), language


def reasons_for(model, text, details="", most=3):
    cases = score(model, [text], [details], history=False)
    pieces = new_pieces(1, most)
    offer_text(model.learnt.text, model.scratch.text, cases, pieces)
    (names,) = names_of(pieces, {TEXT: text_wording(cases)})
    return list(map(Reason, names, pieces["log_odds"][0])), cases


def test_the_pieces_and_the_bias_add_up_to_the_evidence(taught):
    model, language = taught
    for text in language.stream(20)[0]:
        reasons, cases = reasons_for(model, text, "link: a.example", most=100)
        bias = model.learnt.text.beliefs["mean"][WHOLE, BIAS]
        total = bias + sum(reason.log_odds for reason in reasons)
        assert total == pytest.approx(cases.facts["evidence"][0], abs=0.02)


def test_fewer_reasons_are_the_strongest_of_all_in_order(taught):
    model, language = taught
    for text in language.stream(20)[0]:
        every, _ = reasons_for(model, text, most=100)
        assert every == sorted(every, key=lambda reason: -abs(reason.log_odds))
        names = [reason.name for reason in reasons_for(model, text, most=3)[0]]
        assert names == [reason.name for reason in every[:3]]


def test_a_reason_quotes_a_word_once_and_as_it_was_written(taught):
    model, language = taught
    word = language.spam[0].upper()
    reasons, _ = reasons_for(model, f"é {word} é {word}", most=10)
    assert [reason.name for reason in reasons if reason.log_odds > 2] == [f'word "{word}"']


def test_a_buried_passage_gives_the_reasons(taught):
    model, language = taught
    text = " ".join(language.texts(language.honest, 300) + language.spam[:10])
    reasons, _ = reasons_for(model, text)
    assert {reason.name for reason in reasons} <= {f'word "{word}"' for word in language.spam}


def test_a_detail_is_a_reason_by_its_line():
    model = new()
    teach(model, ["hello"] * 100, [1, 0] * 50, ["to: me\nlink: evil.example", "to: me"] * 50)
    reasons, _ = reasons_for(model, "hello", "to: me\nlink: evil.example")
    assert reasons[0].name == "link: evil.example"


def test_spans_count_characters_in_each_text(taught):
    model, language = taught
    texts = ["first", f"привет 👋 {language.spam[1]} {language.honest[1]}"]
    spans = text_spans(model.learnt.text, model.scratch.text, score(model, texts))[1]
    terms = {texts[1][start:stop]: term for start, stop, term in spans}
    assert terms[language.spam[1]] > 0 > terms[language.honest[1]]


def test_words_are_ranked_by_information_gain():
    model = new()
    texts = ["Prize the now", "prize the", "the lunch", "the"]
    teach(model, texts, [1, 1, 0, 0])
    ranked = telling_words(model.learnt.text, model.scratch.text, column([*texts, "unlabelled"]), 9)
    assert ranked[0][:3] == ("prize", 2, 0)
    bits = {word.word: word.bits for word in ranked}
    assert bits == pytest.approx({"prize": 1, "now": 0.3113, "lunch": 0.3113, "the": 0}, abs=1e-4)


def test_kinds_are_told_apart_by_their_words_and_can_be_taken_back():
    language, model = Language(), new()
    phishing, promotion = language.words(30), language.words(30)
    texts = language.texts(phishing, 30) + language.texts(promotion, 10)
    taught = teach(model, texts, [1] * 40, kinds=[11] * 30 + [22] * 10)
    cases = score(model, [language.text(phishing), language.text(promotion)])
    first, second = likely_kinds(model, cases)
    assert first[11] > 0.9 and second[22] > 0.9 and sum(first.values()) == pytest.approx(1)
    retract(model, *taught)
    assert likely_kinds(model, cases) == [{}, {}] and not model.learnt.kinds.counts.rows.any()


def test_kinds_of_transaction_are_told_apart_by_their_amounts():
    model, random = new(), np.random.default_rng(0)
    amounts = (np.tile([1.0, 900.0], 50) * random.uniform(1, 1.5, 100)).tolist()
    teach(model, [""] * 100, [1] * 100, kinds=[11, 22] * 50, amounts=amounts)
    testing, takeover = likely_kinds(model, score(model, ["", ""], amounts=[1.2, 1000.0]))
    assert testing[11] > 0.9 and takeover[22] > 0.9
