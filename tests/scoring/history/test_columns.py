import numpy as np
import pytest

from scoring.history.columns import history_columns, split_name
from tests.scoring.history.scorer import Scorer


def test_columns_give_each_events_history_and_nan_where_it_lacks_the_entity():
    scorer = Scorer()
    events = [{"time": n, "user": "u", "amount": 5, "card_id": f"c{n // 2}"} for n in range(5)]
    cases = scorer.score([*events, {"time": 5, "amount": 5}])
    names = [
        "user_events_1h",
        "card_id_events_1d",
        "card_id_first_meetings",
        "user_first_meetings_1d",
    ]
    columns = history_columns(scorer.model.key, cases, [*names, "amount"])
    expected = [[0, 1, 2, 3, 4], [0, 1, 0, 1, 0], [0, 0, 1, 0, 1], [0, 0, 1, 1, 2]]
    assert list(columns) == names
    np.testing.assert_equal(list(columns.values()), [[*values, np.nan] for values in expected])


@pytest.mark.parametrize(
    ("name", "parts"),
    [("ip_posterior", ("ip", "posterior")), ("_posterior", None), ("user_events", None)],
)
def test_a_name_splits_into_a_field_and_a_measure(name, parts):
    assert split_name(name) == parts
