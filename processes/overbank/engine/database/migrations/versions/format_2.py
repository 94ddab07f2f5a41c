"""The cache, users' turns and jobs' titles.

What earlier jobs made is kept, since it cannot be made again.
"""

from alembic import op
from sqlalchemy import JSON, BigInteger, Boolean, Column, Double, String, bindparam, sql, true

from overbank.engine.database.labels import labels
from overbank.engine.plan import Plan

revision = "2"
down_revision = "1"


def upgrade() -> None:
    op.add_column("uses", Column("keeps", Boolean, nullable=False, server_default=true()))
    op.create_table(
        "cache",
        Column("folder", String, primary_key=True),
        Column("size", BigInteger),
    )
    op.create_table(
        "turns",
        Column("owner", String, primary_key=True),
        Column("taken", Double, nullable=False),
    )
    _label_jobs()
    op.create_index("jobs_by_owner", "jobs", ["owner", "created", "process", "keywords"])
    op.create_index("ix_readers_name", "readers", ["name"])


def _label_jobs() -> None:
    added = [
        Column("title", String, nullable=False, server_default=""),
        Column("files", JSON, nullable=False, server_default="{}"),
        Column("keywords", String, nullable=False, server_default=""),
    ]
    for column in added:
        op.add_column("jobs", column)
    columns = [sql.column(each.name, each.type) for each in added]
    jobs = sql.table("jobs", sql.column("id"), sql.column("plan", JSON), *columns)
    connection = op.get_bind()
    plans = connection.execute(sql.select(jobs.c.id, jobs.c.plan))
    if rows := [{"job": id} | labels(Plan.model_validate(plan)) for id, plan in plans]:
        connection.execute(jobs.update().where(jobs.c.id == bindparam("job")), rows)
