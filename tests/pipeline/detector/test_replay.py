import numpy as np

from pipeline.demo.traffic import transactions
from pipeline.detector.detector import Detector
from pipeline.detector.replay import Replay
from pipeline.intake.batches import Rows
from scoring.cases import log_odds
from scoring.ragged import blank
from tests.pipeline.intake.reading import Topic, encoded
from tests.pipeline.jobs import small

COUNT = 2000
RECORDS = list(transactions(COUNT, fraud_share=0.1, users=50))


def replayed(rows_a_batch):
    """Each label takes up to as long as the whole stream, so most batches wait for some."""
    detector = Detector("fraud", small("fraud").detector("fraud"), 1)
    replay, scores, most_parts = Replay(detector), [], 0
    delays = np.random.default_rng(0).uniform(0, 20 * COUNT, COUNT)
    for start in range(0, COUNT, rows_a_batch):
        part = RECORDS[start : start + rows_a_batch]
        events, _ = detector.decoder.decode(encoded(part), Topic())
        labels = np.array([one["label"] == "fraud" for one in part], np.int8)
        arrivals = events.times + delays[start : start + rows_a_batch]
        scored, _ = replay.step(Rows(events, labels, arrivals, blank(len(part)), True))
        scores += log_odds(scored.cases.facts).tolist()
        most_parts = max(most_parts, len(replay.pending))
    late = sum(len(taught.lessons) for taught in replay.finish())
    assert 0 < late < COUNT == detector.model.learnt.label_count[0]
    return scores, most_parts


def test_labels_that_wait_over_many_batches_are_kept_in_few_parts_and_learnt_on_time():
    scores, most_parts = replayed(10)
    assert scores == replayed(COUNT)[0]
    assert most_parts < 25
