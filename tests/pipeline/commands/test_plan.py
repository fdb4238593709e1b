import json
import subprocess
import sys
from pathlib import Path

import pytest
from scipy import integrate, stats

from pipeline.commands.main import main

ROOT = Path(__file__).parents[3]
DECIDE = "decide --probability 0.8 --trained-rate 0.5 --base-rate 0.02"


@pytest.fixture
def plan(monkeypatch, capsys):
    def run(line):
        monkeypatch.setattr(sys, "argv", ["deciban", "plan", *line.split()])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code, *capsys.readouterr()

    return run


@pytest.mark.parametrize(
    ("line", "key", "expected", "digits"),
    [
        ("alarms --base-rate 0.005 --recall 0.99 --false-alarm-rate 0.01", "precision", 0.3322, 4),
        ("alarms --base-rate 0.5% --recall 99% --false-alarm-rate 1%", "precision", 0.3322, 4),
        ("alarms --base-rate 0.5% --recall 99% --false-alarm-rate 1%", "npv", 0.999949, 6),
        (
            "alarms --base-rate 0.005 --recall 0.99 --false-alarm-rate 0.01 --stages 2",
            "precision",
            0.9801,
            4,
        ),
        ("alarms --base-rate 0.001 --recall 0.95 --false-alarm-rate 0.01", "precision", 0.087, 3),
        (
            "alarms --base-rate 0.001 --recall 0.95 --false-alarm-rate 0.01",
            "false_alarms_per_catch",
            10.5,
            1,
        ),
        ("alarms --base-rate 0.01 --recall 0.9 --false-alarm-rate 0.03", "precision", 0.233, 3),
        ("alarms --base-rate 0.01 --recall 0.9 --false-alarm-rate 0", "precision", 1, 9),
        ("target --base-rate 0.005 --recall 0.99 --precision 0.9", "false_alarm_rate", 0.000553, 6),
        ("update --prior 0.02 --factor 40 --factor 0.5 --factor 6", "probability", 0.710, 3),
        ("update --prior 0.02 --factor 40 --factor 0.5 --factor 6", "decibans", 3.9, 1),
        ("update --prior 0.5 --factor 1e300 --factor 1e300", "decibans", 6000, 6),
        (f"{DECIDE} --miss-cost 50 --false-alarm-cost 1", "probability", 0.0755, 4),
        (f"{DECIDE} --miss-cost 50 --false-alarm-cost 1", "threshold", 0.0196, 4),
        (f"{DECIDE} --miss-cost 50 --false-alarm-cost 1", "alert", True, 0),
        (f"{DECIDE} --miss-cost 1 --false-alarm-cost 1", "alert", False, 0),
        (
            "which --prior 0.5,0.3,0.2 --likelihood 0.12,0.05,0.20",
            "posteriors",
            [0.5217, 0.1304, 0.3478],
            4,
        ),
        (
            "which --prior 50%,50% --likelihood .2,.1 --likelihood .4,.2",
            "posteriors",
            [0.8, 0.2],
            9,
        ),
        ("compare 12/100 20/100", "probability_second_better", 0.94, 2),
        ("compare 0/0 0/0", "probability_second_better", 0.5, 9),
        ("compare 0/1000 1000/1000", "probability_second_better", 1, 9),
    ],
)
def test_worked_figures_come_out_of_the_command_line(plan, line, key, expected, digits):
    status, output, _ = plan(f"{line} --json")
    assert status == 0
    assert json.loads(output)[key] == pytest.approx(expected, abs=0.5 * 10**-digits)
    assert plan(line)[0] == 0


@pytest.mark.parametrize(
    ("first", "second"), [((0, 3), (1, 2)), ((7, 7), (30, 40)), ((5000, 10**6), (10100, 2 * 10**6))]
)
def test_comparison_agrees_with_integrating_the_two_posteriors(plan, first, second):
    one, other = (stats.beta(hits + 1, tries - hits + 1) for hits, tries in (first, second))
    expected, _ = integrate.quad(lambda x: one.pdf(x) * other.sf(x), *one.interval(1 - 1e-12))
    _, output, _ = plan("compare {}/{} {}/{} --json".format(*first, *second))
    assert json.loads(output)["probability_second_better"] == pytest.approx(expected, abs=1e-6)


def test_reports_speak_in_natural_frequencies_and_grades_of_evidence(plan):
    _, report, _ = plan("alarms --base-rate 0.5% --recall 90% --false-alarm-rate 2%")
    assert "Of 10,000 events, 50 are bad: 45 are caught and 5 missed." in report
    assert "199 raise a false alarm" in report
    assert "very strong evidence for" in report


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("alarms --base-rate 5 --recall 0.9 --false-alarm-rate 0.01", "--base-rate"),
        ("alarms --base-rate 0 --recall 0.9 --false-alarm-rate 0.01", "--base-rate"),
        ("alarms --base-rate 0.1 --recall nan --false-alarm-rate 0.01", "--recall"),
        ("alarms --base-rate 0.1 --recall 0.9 --false-alarm-rate 101%", "--false-alarm-rate"),
        ("alarms --base-rate 0.1 --recall 0.9 --false-alarm-rate 0.1 --stages 0", "--stages"),
        ("target --base-rate 0.1 --recall 0.9 --precision 0", "--precision"),
        ("update --prior 1 --factor 2", "--prior"),
        ("update --prior 0.1 --factor -2", "--factor"),
        ("update --prior 0.1 --factor lots", "--factor"),
        ("which --prior 0.5,0.3 --likelihood 0.1,0.2", "--prior"),
        ("which --prior 0.5,0.5 --likelihood 0.1", "--likelihood"),
        ("which --prior 1,0 --likelihood 0,0.5", "ruled out"),
        (f"{DECIDE} --miss-cost 0 --false-alarm-cost 0", "--miss-cost"),
        (f"{DECIDE} --miss-cost 1 --false-alarm-cost -1", "--false-alarm-cost"),
        ("compare 12/10 1/10", "more hits than tries"),
        ("compare 0.5 1/10", "HITS/TRIES"),
    ],
)
def test_impossible_input_is_refused_by_name(plan, line, named):
    status, output, error = plan(line)
    assert (status, output) == (2, "")
    assert named in error


def test_planning_loads_no_numerical_library():
    command = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "pipeline",
        "plan",
        "compare",
        "1/2",
        "1/3",
    ]
    run = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert "click" in loaded
    assert not loaded & {"numpy", "numba", "scipy"}
