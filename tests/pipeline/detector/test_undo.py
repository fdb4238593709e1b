import numpy as np
import pytest

from pipeline.detector.detector import Detector
from pipeline.settings.detector import DetectorSettings
from scoring.outcomes.traffic import FEWEST_EVENTS, PERIODS, current_period
from scoring.tables import leaves
from tests.pipeline.jobs import decoded


@pytest.mark.parametrize("period", [0, PERIODS - 2, PERIODS - 1])
@pytest.mark.parametrize("count", [300, 3500])
def test_undo_restores_every_byte_however_many_periods_a_batch_closes(period, count):
    def score(days):
        objects = [{"id": 1, "ts": 1.7e9 + day * 86_400, "text": "hi", "user": 1} for day in days]
        return detector.score(decoded(detector, objects))

    def live_bytes():
        return {name: np.asarray(array).tobytes() for name, array in leaves(detector.model.live)}

    detector = Detector("spam", DetectorSettings(entity_capacity=1024), key=1)
    score([0] * (FEWEST_EVENTS - 1))
    traffic = detector.model.live.budgets.traffic
    traffic.period["number"], traffic.sums[:] = period, 1.0
    before = live_bytes()
    scored = score([1 + number // 100 for number in range(count)])
    assert current_period(traffic) == period + 1 + count // FEWEST_EVENTS
    detector.undo(scored.undo)
    assert live_bytes() == before
