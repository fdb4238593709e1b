"""The review page of a real worker, in Chromium."""

import json

import pytest
from playwright.sync_api import expect

from tests.pipeline.web.calling import LABELS, SCORE, SPAM, call, trained_worker
from tests.servers import wait_until

CONFIG = """
[detectors.spam]
audit_rate = 1
audits_per_day = 1e9
[detectors.fraud]
audit_rate = 0
miss_cost_share = 1
"""
MARKUP = (
    '<script>document.title="ran"</script><img src=x onerror="document.title=`ran`">{{7*7}}&lt;'
)


@pytest.fixture(scope="module")
def worker(tmp_path_factory, kafka, redis_url):
    with trained_worker(tmp_path_factory.mktemp("worker"), kafka, redis_url, CONFIG) as running:
        yield running
        assert "Traceback" not in running.log.read_text()


@pytest.fixture
def queued(worker):
    """Scores events, and labels them after the test, which empties the queue for the next."""
    ids = []

    def score(*events, detector="spam"):
        records = call(worker.address, f"/v1/detectors/{detector}/score", events).body
        ids.extend((detector, record["id"]) for record in records)
        return records

    yield score
    for detector in {detector for detector, _ in ids}:
        labels = [{"id": name, "label": False} for of, name in ids if of == detector]
        labels.append({"user": "last in line", "label": None})
        before = worker.metric("deciban_other_labels_total", outcome="user")
        call(worker.address, f"/v1/detectors/{detector}/labels", labels)
        wait_until(
            lambda n=before: worker.metric("deciban_other_labels_total", outcome="user") > n,
            "labels",
        )


def visit(page, worker, detector="spam"):
    page.goto(f"http://{worker.address}/review/{detector}")
    return shown(page)


def press(page, key):
    with page.expect_navigation():
        page.keyboard.press(key)
    return shown(page)


def shown(page):
    return next(iter(page.locator("#event-id").all_text_contents()), None)


def test_one_key_labels_a_case_and_moves_the_next_score_and_one_takes_it_back(worker, page, queued):
    def next_score():
        return call(worker.address, SCORE + "?dry_run=true", {"text": "pelican ravioli"}).body

    queued({"id": "first", "user": "ann", "text": "pelican ravioli"})
    before = next_score()
    assert visit(page, worker) == "first"

    assert press(page, "b") is None
    wait_until(lambda: worker.metric("deciban_labels_total", label="bad") == 1, "the label")
    taught = next_score()
    assert taught["decibans"] > before["decibans"] + 1

    assert press(page, "u") == "first"
    wait_until(lambda: worker.metric("deciban_other_labels_total", outcome="retracted"), "undo")
    assert next_score()["model"] == before["model"]
    assert next_score()["decibans"] < taught["decibans"] - 1

    assert press(page, "g") is None
    wait_until(lambda: worker.metric("deciban_labels_total", label="good") == 1, "the new label")


def test_markup_stays_text_and_the_page_asks_nothing_of_anyone_else(worker, page, queued):
    asked, complaints = [], []
    page.on("request", lambda request: asked.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    text = f"{SPAM} 🎉 {MARKUP}\n</blockquote> {SPAM}"
    queued(
        *(
            {"id": MARKUP + n, "user": MARKUP, "text": text, "amount": 1, MARKUP: MARKUP}
            for n in "12"
        )
    )

    assert visit(page, worker).startswith(MARKUP)
    assert page.text_content("blockquote") == text
    assert page.text_content(".who") == page.text_content("dd") == MARKUP
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 1)
    assert page.title() == "Review spam · deciban"
    assert (asked, complaints) == ([page.url], [])


def test_a_case_shows_its_evidence_its_terms_and_its_users_history(worker, page, queued):
    queued({"id": "old", "user": "bo", "text": "an earlier note"})
    queued({"id": "another's", "user": "cy", "text": "an earlier note"})
    before = worker.metric("deciban_labels_total")
    call(worker.address, LABELS, [{"id": name, "label": "ham"} for name in ("old", "another's")])
    wait_until(lambda: worker.metric("deciban_labels_total") == before + 2, "the labels")
    (record,) = queued({"id": "new", "user": "bo", "text": f"é🎉 {SPAM}"})
    assert visit(page, worker) == "new"

    names = page.locator(".waterfall th").all_text_contents()
    assert names == [*(reason["name"] for reason in record["reasons"]), "posterior"]
    assert page.text_content(".posterior td:last-child") == f"{record['decibans']:+.1f}".replace(
        "-", "−"
    )
    marked = page.locator("blockquote mark.bad").all_text_contents()
    assert marked
    assert all(word == word.strip() and word in SPAM for word in marked if word not in "é🎉")
    expect(page.locator(".earlier")).to_have_count(1)
    expect(page.locator(".earlier")).to_contain_text("an earlier note")
    expect(page.locator(".earlier .tag")).to_have_text("ham")


def test_two_reviewers_work_down_the_expected_losses_and_never_meet(worker, browser, queued):
    amounts = [300, 90_000, 20, 5_000]
    payments = [{"id": str(amount), "amount": amount, "bayes_factor": 1e6} for amount in amounts]
    queued(*payments, detector="fraud")
    with browser.new_context() as hers, browser.new_context() as his:
        her, him = hers.new_page(), his.new_page()
        assert [visit(page, worker, "fraud") for page in (her, him, her)] == [
            "90000",
            "5000",
            "90000",
        ]
        assert press(her, "b") == "300"
        assert press(her, "s") == "20"
        assert press(him, "g") == "300"
        assert press(her, "s") is None

        # A page left open does not label what has passed to someone else.
        her.set_content(him.locator(".verdicts").evaluate("form => form.outerHTML"))
        with her.expect_navigation():
            her.click("[value=fraud]")
        expect(her.locator(".notice")).to_contain_text("nothing was changed")

        with her.expect_navigation():
            her.click("[value=revisit]")
        assert shown(her) == "20"


def test_an_audit_sample_is_not_marked_as_one(worker, page, queued):
    (record,) = queued({"id": "quiet", "text": "see you at six"})
    assert record["audit_chance"] == 1
    assert visit(page, worker) == "quiet"
    assert not any(word in page.content().lower() for word in ("audit", "allow", "threshold"))


def test_a_forgotten_users_cases_leave_the_queue(worker, page):
    call(worker.address, SCORE, {"id": "private", "user": "leaver", "text": SPAM})
    assert visit(page, worker) == "private"
    assert json.loads(worker.deciban("forget", "leaver", "--json"))["rows_erased"]["spam"]
    assert visit(page, worker) is None


def test_a_form_from_another_origin_is_refused(worker, page):
    page.goto(f"http://localhost:{worker.port}/healthz")
    action = f"http://{worker.address}/review/spam"
    page.evaluate(
        "html => document.body.innerHTML = html",
        f'<form method="post" action="{action}"><button name="do" value="revisit">',
    )
    with page.expect_navigation() as navigation:
        page.click("button")
    assert navigation.value.status == 403
