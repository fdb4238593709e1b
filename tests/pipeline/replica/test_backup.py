import pytest

from pipeline.demo import traffic
from pipeline.errors import BadInput
from pipeline.inquiry.cases import belief_in
from pipeline.learning.forgetting import forget
from pipeline.learning.lease import as_learner
from pipeline.replica.backup import SIGNATURE, install, read_backup, write_backup
from tests.pipeline.jobs import (
    another_replica,
    asynchronous,
    job,
    label_count,
    labels_of,
    small,
    state_of,
    teach,
)

EARLY, LATE = list(traffic.messages(300, seed=1)), list(traffic.messages(300, seed=2))


async def export(running, path):
    with path.open("wb") as file:
        await write_backup(running.station.replica, file)
    return path


async def restore(running, path):
    backup = read_backup(path, small())
    await install(another_replica(running), backup.detector, backup.ledger)


@pytest.fixture(scope="module")
@asynchronous
async def backup(tmp_path_factory):
    async with job() as running:
        await teach(running, EARLY)
        return await export(running, tmp_path_factory.mktemp("backup") / "model")


@asynchronous
async def test_a_rollback_restores_the_model_and_which_labels_have_counted(tmp_path):
    async with job() as running:
        await teach(running, EARLY)
        then, path = (
            state_of(running.station.replica.detector),
            await export(running, tmp_path / "m"),
        )
        await teach(running, LATE)
        await restore(running, path)
        assert state_of(await running.station.replica.refresh()) == then
    async with job(store=running.station.replica.store) as running:
        await running.label(labels_of(EARLY + LATE))
        assert label_count(running) == 600


@asynchronous
async def test_labels_can_be_taken_back_in_another_installation(backup):
    async with job() as running:
        await restore(running, backup)
    async with job(store=running.station.replica.store) as running:
        await running.label([{"id": EARLY[0]["id"], "label": None}])
        assert label_count(running) == len(EARLY) - 1


@asynchronous
async def test_a_rollback_does_not_bring_back_a_forgotten_user(tmp_path):
    user = EARLY[0]["user"]
    async with job() as running:
        await teach(running, EARLY)
        path = await export(running, tmp_path / "m")
        async with as_learner(another_replica(running)) as learner:
            await forget(learner, user)
        await restore(running, path)
        assert belief_in(read_backup(path, small()).detector, user) is not None
        assert belief_in(await another_replica(running).refresh(), user) is None


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda whole: b"", "did not write it"),
        (lambda whole: b"\x80\x04K\x01.", "did not write it"),
        (lambda whole: whole[: len(whole) // 2], "ended before"),
        (lambda whole: whole[:-4], "ended before"),
        (lambda whole: whole[:5000] + bytes(8) + whole[5008:], ""),
        (lambda whole: SIGNATURE + b"\2" + whole[len(SIGNATURE) + 1 :], "has format 2"),
    ],
)
def test_a_spoilt_or_newer_file_is_refused_by_name(backup, tmp_path, spoil, cause):
    (tmp_path / "spoilt").write_bytes(spoil(backup.read_bytes()))
    with pytest.raises(BadInput, match=f"cannot read .*spoilt as a model: .*{cause}"):
        read_backup(tmp_path / "spoilt", small())


@asynchronous
async def test_a_model_with_a_number_that_is_not_finite_is_refused(tmp_path):
    async with job() as running:
        running.station.replica.detector.model.learnt.text.beliefs["mean"] = float("nan")
        path = await export(running, tmp_path / "m")
    with pytest.raises(BadInput, match="not finite"):
        read_backup(path, small())
