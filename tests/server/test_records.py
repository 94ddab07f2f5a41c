"""The job database and the store, without a server."""

import json

import pytest
import sqlalchemy as sql
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from overbank.api import OverbankError
from overbank.engine.plan import Call, Plan
from overbank.engine.records import database, queue, tables
from overbank.engine.records.jobs import Jobs
from overbank.store.results import Store
from overbank.store.shelves import Disk


@pytest.fixture
def sessions(tmp_path):
    sessions = database.connect(f"sqlite:///{tmp_path}/jobs.sqlite")
    database.migrate(sessions)
    return sessions


def test_the_migrations_give_the_tables_that_the_code_expects(sessions):
    database.migrate(sessions)
    with sessions() as session:
        context = MigrationContext.configure(session.connection())
        assert compare_metadata(context, tables.Table.metadata) == []


def test_data_of_a_later_format_is_refused(sessions, tmp_path):
    with sessions.begin() as session:
        session.execute(sql.text("UPDATE alembic_version SET version_num = '999'"))
    with pytest.raises(OverbankError, match="later Overbank"):
        database.migrate(sessions)
    (store := Store(Disk(tmp_path))).require_format()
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
