import math
from unicodedata import normalize

import pytest

from pipeline.inquiry.cases import belief_in
from pipeline.rules import listing
from tests.pipeline.intake.reading import event
from tests.pipeline.jobs import asynchronous, job, scores

COMPOSED, DECOMPOSED = (normalize(form, "Zoë 한") for form in ("NFC", "NFD"))


def test_users_and_entities_are_composed_and_ids_and_texts_left_as_written():
    read = event({"amount": 1, **dict.fromkeys(("id", "text", "user", "shop"), DECOMPOSED)})
    assert (read["user"], read["@shop"]) == (COMPOSED, COMPOSED)
    assert (read["id"], read["text"]) == (DECOMPOSED, DECOMPOSED)


def test_a_user_in_full_width_letters_may_be_another_person():
    assert event({"text": "a", "user": "ａｎｎ"})["user"] == "ａｎｎ"


@pytest.mark.parametrize("currency", ["eur", "ＥＵＲ", "ｅｕｒ\u3000", "\u00a0EUR"])
def test_a_currency_has_one_spelling(currency):
    assert event({"amount": 1, "currency": currency})["currency"] == "EUR"


@asynchronous
async def test_labels_lists_and_questions_find_a_user_by_either_spelling():
    async with job() as running:
        replica = running.station.replica
        await running.label([{"user": DECOMPOSED, "label": "spam"}])
        await listing.change(replica, "user", [DECOMPOSED], "blocked", math.inf)
        [record] = await scores(running, [{"user": COMPOSED, "text": "hello"}])
        assert "block list: user" in [reason["name"] for reason in record["reasons"]]
        assert belief_in(replica.detector, DECOMPOSED).account_label is True
