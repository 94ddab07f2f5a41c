"""The first format."""

from alembic import op
from sqlalchemy import JSON, Column, Double, Integer, String

revision = "1"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "jobs",
        Column("id", String, primary_key=True),
        *(Column(name, String, nullable=False) for name in ("owner", "process", "status")),
        Column("message", String, nullable=False),
        *(Column(name, String) for name in ("result", "bad_input", "claim")),
        *(Column(name, Double, nullable=False) for name in ("created", "updated", "lease")),
        *(Column(name, Double) for name in ("started", "finished")),
        *(Column(name, Integer, nullable=False) for name in ("calls", "attempts")),
        *(Column(name, JSON, nullable=False) for name in ("request", "reports", "plan")),
    )
    op.create_index("jobs_by_status", "jobs", ["status", "created"])
    op.create_index("jobs_by_age", "jobs", ["created"])
    op.create_table(
        "holdings",
        Column("folder", String, primary_key=True),
        Column("owner", String, nullable=False),
        Column("used", Double, nullable=False),
    )
    op.create_table(
        "uses",
        Column("job", String, primary_key=True),
        Column("folder", String, primary_key=True, index=True),
    )
    op.create_table(
        "readers",
        Column("subject", String, primary_key=True),
        Column("name", String, primary_key=True),
    )
    op.create_table(
        "callbacks",
        Column("job", String, primary_key=True),
        Column("subscriber", JSON, nullable=False),
        *(Column(name, Double, nullable=False) for name in ("due", "reported")),
        Column("tries", Integer, nullable=False),
    )
