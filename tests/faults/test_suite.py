from tests.faults.faults import QUICK_FAULTS
from tests.faults.suite import run_suite


def test_a_round_of_faults_loses_nothing_and_counts_nothing_twice(tmp_path):
    findings = run_suite(tmp_path, QUICK_FAULTS, rounds=1, events=50_000, per_second=2000, seed=1)
    assert findings.breaches == dict.fromkeys(findings.breaches, 0)
    assert findings.figures["repeated score records"] and findings.figures["alerts"]
