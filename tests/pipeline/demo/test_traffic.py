import pytest

from pipeline.demo.traffic import messages, transactions

both = pytest.mark.parametrize("generate", [messages, transactions])


@both
def test_a_seed_always_gives_the_same_stream_and_another_seed_other_ids(generate):
    first = list(generate(500, seed=1))
    assert first == list(generate(500, seed=1))
    ids = [event["id"] for event in [*first, *generate(500, seed=2)]]
    assert len(set(ids)) == 1000


@both
def test_events_come_in_time_order_from_the_start(generate):
    times = [event["ts"] for event in generate(3000, start=86_400)]
    assert times == sorted(times)
    assert times[0].startswith("1970-01-02T00:")


@pytest.mark.parametrize("share", [0, 0.1, 0.5, 1])
def test_the_share_of_abuse_is_the_one_asked_for(share):
    spam = sum(event["label"] == "spam" for event in messages(10_000, spam_share=share))
    fraud = sum(event["label"] == "fraud" for event in transactions(10_000, fraud_share=share))
    assert [spam, fraud] == pytest.approx([10_000 * share] * 2, rel=0.2)


def test_messages_are_nearly_all_distinct_and_have_a_large_vocabulary():
    texts = [event["text"] for event in messages(10_000)]
    assert len(set(texts)) > 9_900
    assert len({word for text in texts for word in text.lower().split()}) > 10_000
    assert not any("<" in text for text in texts)
