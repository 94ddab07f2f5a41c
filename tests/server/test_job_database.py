"""The job database and the store, without a server."""

import json

import pytest
import sqlalchemy as sql
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from overbank.api import OverbankError
from overbank.engine.database import connection, queue, tables
from overbank.engine.database.jobs import Jobs
from overbank.engine.database.retention import Retention
from overbank.engine.plan import Call, Plan
from overbank.store.backends import BucketBackend, DiskBackend
from overbank.store.results import Store


@pytest.fixture
def sessions(tmp_path):
    sessions = connection.connect(f"sqlite:///{tmp_path}/jobs.sqlite")
    connection.migrate(sessions)
    return sessions


def test_the_migrations_give_the_tables_that_the_code_expects(sessions):
    connection.migrate(sessions)
    with sessions() as session:
        context = MigrationContext.configure(session.connection())
        assert compare_metadata(context, tables.Table.metadata) == []


def test_data_of_a_later_format_is_refused(sessions, tmp_path):
    with sessions.begin() as session:
        session.execute(sql.text("UPDATE alembic_version SET version_num = '999'"))
    with pytest.raises(OverbankError, match="later Overbank"):
        connection.migrate(sessions)
    (store := Store(DiskBackend(tmp_path))).require_format()
    (tmp_path / "about/format.json").write_text(json.dumps({"format": 999}))
    with pytest.raises(OverbankError, match="later Overbank"):
        store.require_format()


def test_a_lapsed_claim_can_change_nothing(sessions, monkeypatch):
    jobs, waiting = Jobs(sessions), queue.Queue(sessions)
    job = jobs.add("", Plan(calls=[Call(process="echo", values={}, links={})]), {}, None)
    with monkeypatch.context() as lapsing:
        lapsing.setattr(queue, "LEASE_SECONDS", -1)
        (first,) = waiting.claim(5)
    (second,) = waiting.claim(5)
    assert (second.number, waiting.claim(5)) == (2, [])
    waiting.fail(first.claim, "late")
    assert list(waiting.renew([first.claim, second.claim])) == [second.claim]
    waiting.succeed(second.claim, "key")
    waiting.fail(second.claim, "too late")
    assert jobs.find(job.id, "").status == "successful"


def test_queueing_a_job_reads_none_of_those_that_have_finished(sessions):
    jobs, waiting, steps = Jobs(sessions), queue.Queue(sessions), []
    plan = Plan(calls=[Call(process="echo", values={}, links={})])

    @sql.event.listens_for(sessions.kw["bind"], "checkout")
    def count_steps(database, *_):
        database.set_progress_handler(lambda: steps.append(1), 1)

    def steps_of_one_job():
        steps.clear()
        jobs.count_unfinished("ana")
        jobs.add("ana", plan, {}, None)
        (attempt,) = waiting.claim(2)
        waiting.succeed(attempt.claim, "key")
        return len(steps)

    counts = [steps_of_one_job() for _ in range(30)]
    assert 0 < counts[-1] <= counts[2]


def test_users_take_turns(sessions):
    jobs, waiting = Jobs(sessions), queue.Queue(sessions)
    plan = Plan(calls=[Call(process="echo", values={}, links={})])
    for owner in ["ana"] * 5 + ["ben"] * 2 + ["cy"]:
        jobs.add(owner, plan, {}, None)
    order = []
    for _ in range(4):
        (attempt,) = waiting.claim(1)
        waiting.succeed(attempt.claim, "key")
        order.append(attempt.claim.owner)
    order += [attempt.claim.owner for attempt in waiting.claim(9)]
    assert order == ["ana", "ben", "cy", "ana", "ben", "ana", "ana", "ana"]


def test_a_batch_delete_that_fails_is_reported_and_tried_again(
    sessions, tmp_path, monkeypatch, caplog
):
    bucket = BucketBackend(f"file://{tmp_path}/bucket", {"auto_mkdir": True}, tmp_path / "scratch")
    retention, chunk = Retention(sessions, bucket), tmp_path / "bucket/results/key/chunk"
    chunk.parent.mkdir(parents=True)
    chunk.touch()
    retention.hold(["results/key"], "")
    with monkeypatch.context() as failing:
        failing.setattr(bucket.files, "rm", lambda paths: [])
        retention.remove_abandoned(float("inf"))
    assert "results/key could not be removed" in caplog.text
    retention.remove_abandoned(float("inf"))
    assert not chunk.exists()
