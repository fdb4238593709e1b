import json

import pytest

from benchmarks.stream.workloads import MESSAGES, prepared


@pytest.mark.parametrize(("share", "labels"), [(0, 0), (0.01, 20), (1, 2000)])
def test_a_round_hides_its_labels_and_carries_those_of_the_round_before(share, labels):
    with prepared(MESSAGES._replace(labelled_share=share, weight=10), 20_000) as traffic:
        before, backlog = traffic.warm_up[-1], next(traffic.rounds)
    assert len(backlog.events) == 2000
    assert not any("label" in json.loads(value) for _, value in backlog.events)
    labelled = {event["id"] for _, event in backlog.labels}
    assert len(labelled) == labels
    assert labelled <= {json.loads(value)["id"] for _, value in before.events}
