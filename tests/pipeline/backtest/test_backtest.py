import json
import random

import pytest
from click.testing import CliRunner

from pipeline.commands.main import deciban
from pipeline.demo.traffic import messages, transactions
from pipeline.errors import BadInput
from pipeline.intake.files import jsonlines

DAY = 86400
MARKUP = '</blockquote><script>document.title="run"</script><img src=x onerror=alert(1)><b>'
OPPOSITE = {"spam": "ham", "ham": "spam", "fraud": "legit", "legit": "fraud"}


@pytest.fixture
def backtest(tmp_path, monkeypatch):
    monkeypatch.setattr(jsonlines, "STRETCH_BYTES", 20_000)  # so that labels cross batches

    def backtest(records, *options, config=""):
        file, scores, settings = tmp_path / "in.jsonl", tmp_path / "out.jsonl", tmp_path / "c.toml"
        file.write_text("".join(json.dumps(record) + "\n" for record in records))
        settings.write_text(config)
        call = ["backtest", str(file), "--json", "--scores", str(scores), *map(str, options)]
        runner = CliRunner(env={"DECIBAN_CONFIG": str(settings)}, catch_exceptions=False)
        result = runner.invoke(deciban, call)
        return json.loads(result.stdout), [*map(json.loads, scores.read_text().splitlines())]

    return backtest


def payments(count=1500):
    """One every hundredth of a day."""
    drawn = transactions(count, fraud_share=0.1, users=50)
    return [{**record, "ts": 1e9 + at * DAY / 100} for at, record in enumerate(drawn)]


def flipped_from(records, first):
    return records[:first] + [{**one, "label": OPPOSITE[one["label"]]} for one in records[first:]]


def test_a_backtest_learns_and_gives_the_same_scores_on_every_run(backtest):
    records = list(messages(1500))
    summary, scores = backtest(records)
    assert (summary, scores) == backtest(records)
    assert [one["id"] for one in scores] == [one["id"] for one in records]
    assert [one["model"] for one in scores] == list(range(1500))
    alerts = [r["label"] for r, s in zip(records, scores, strict=True) if s["decision"] != "allow"]
    assert summary["precision"] == alerts.count("spam") / len(alerts)
    assert summary["roc_auc"] > 0.9
    assert summary["log_loss"] < summary["plain"]["log_loss"]


@pytest.mark.parametrize("records", [list(messages(900)), payments(900)])
def test_no_score_depends_on_its_own_label_or_a_later_one(backtest, records):
    (_, scores), (_, changed) = backtest(records), backtest(flipped_from(records, 600))
    assert scores[:601] == changed[:601]
    assert scores[601] != changed[601]


@pytest.mark.parametrize("delay", ["0", "2d"])
@pytest.mark.parametrize("name", ["spam", "fraud"])
def test_the_baseline_is_what_a_plain_model_gives_alone(backtest, name, delay):
    drawn = list(messages(900, per_second=0.001)) if name == "spam" else payments(900)
    records = [{**one, "bayes_factor": 1 + at % 3} for at, one in enumerate(drawn)]
    beside = backtest(records, "--label-delay", delay)[0]["plain"]
    config = f'[detectors.{name}]\nmodel = "plain"'
    alone = backtest(records, "--label-delay", delay, config=config)[0]
    assert beside == {figure: alone[figure] for figure in beside}


def test_a_label_is_learnt_after_the_delay_and_young_rows_are_left_out(backtest):
    summary, scores = backtest(payments(), "--label-delay", "2d", "--measure-from", 301)
    assert [one["model"] for one in scores] == [max(0, at - 199) for at in range(1500)]
    assert summary["left_out"] == {"unlabelled": 0, "warm_up": 300, "too_young": 200}
    assert summary["measured"] == 1000


def test_a_label_is_learnt_when_the_file_says_it_came(backtest):
    records = payments(5)
    records[0]["labelled_at"] = records[3]["ts"]
    records[1]["label"] = None
    assert [one["model"] for one in backtest(records)[1]] == [0, 0, 0, 2, 3]


def test_with_a_delay_the_order_of_the_file_changes_no_score(backtest):
    records = payments()
    _, scores = backtest(records, "--label-delay", "1d")
    order = random.Random(0).sample(range(1500), 1500)
    summary, shuffled = backtest([records[at] for at in order], "--label-delay", "1d")
    assert summary["sorted_by_time"]
    assert shuffled == [scores[at] for at in order]


def test_a_row_from_the_far_future_brings_no_label_early(backtest):
    records = payments(600)
    records[100]["ts"] = "2999-01-01T00:00:00Z"
    _, scores = backtest(records, "--label-delay", "2d")
    assert scores[199]["model"] == 0


def test_the_size_of_batches_changes_no_score(backtest, monkeypatch):
    _, scores = backtest(payments(), "--label-delay", "1d")
    monkeypatch.setattr(jsonlines, "STRETCH_BYTES", 10**7)
    assert backtest(payments(), "--label-delay", "1d")[1] == scores


@pytest.mark.parametrize(
    ("records", "options", "cause"),
    [
        ([{"text": "a"}], [], "no label column"),
        ([{"text": "a", "label": 1}], ["--label-delay", "7d"], "no time column"),
        ([{"text": "a", "label": 1}], ["--label-delay", "soon"], "length of time"),
        ([{"text": "a", "label": 1}], ["--measure-from", "June"], "--measure-from"),
        ([{"text": "a", "label": 1}], ["--report", "/no/such/folder/r.html"], "cannot write"),
        ([{"text": "a", "label": 1}], ["--map", "text=txet"], "did you mean 'text'"),
        ([{"words": "a", "label": 1}], [], "--map text=COLUMN"),
    ],
)
def test_a_wrong_call_says_what_to_do(backtest, records, options, cause):
    with pytest.raises(BadInput, match=cause):
        backtest(records, *options)


@pytest.mark.parametrize("options", [[], ["--measure-from", 9]])
def test_a_tiny_file_of_one_class_still_gets_a_report(backtest, tmp_path, options):
    summary, _ = backtest([{"text": "a", "label": 0}], "--report", tmp_path / "r.html", *options)
    assert summary["roc_auc"] is None
    assert "Figures" in (tmp_path / "r.html").read_text()


def test_the_report_explains_mistakes_as_scored_and_shows_markup_as_text(backtest, tmp_path, page):
    records = list(messages(800))
    ham = next(one for one in records[::-1] if one["label"] == "ham")
    text = f"{ham['text']} {MARKUP}"
    records[700:700] = [{**ham, "id": f"n{at}", "text": text} for at in range(9)]
    records[750] = {**ham, "id": MARKUP, "text": f"{text} 4111111111111111", "label": "spam"}
    _, scores = backtest(records, "--report", tmp_path / "report.html")
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((tmp_path / "report.html").as_uri())

    assert (page.title(), len(requests)) == ("Backtest of in.jsonl", 1)
    assert page.locator("script, img").count() == 0
    assert page.locator("figure polyline.model0").count() == 4
    mistake = page.locator(".mistake", has=page.locator("h3", has_text=MARKUP))
    assert mistake.locator("blockquote").inner_text() == f"{text} card-hidden-1111"
    assert f"{scores[750]['decibans']:+.1f} dB" in mistake.locator("header").inner_text()


def test_each_rule_gets_its_hits_and_precision(backtest):
    records = payments()
    config = '[[detectors.fraud.rules]]\nname = "large"\nwhen = "amount > 80"\ndecibans = 3'
    hits = [one["label"] for one in records[100:] if one["amount"] > 80]
    [rule] = backtest(records, "--measure-from", 101, config=config)[0]["rules"]
    assert (rule["hits"], rule["precision"]) == (len(hits), hits.count("fraud") / len(hits))
