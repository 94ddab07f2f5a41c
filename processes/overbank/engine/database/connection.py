"""Connecting to the database, and bringing its tables up to date."""

from pathlib import Path
from typing import Any

import sqlalchemy as sql
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.orm import Session, sessionmaker

from overbank.core.errors import OverbankError
from overbank.engine.database.tables import Table

type Sessions = sessionmaker[Session]

MIGRATIONS = Path(__file__).with_name("migrations")


def connect(url: str | sql.URL) -> Sessions:
    is_sqlite = sql.make_url(url).get_backend_name() == "sqlite"
    engine = sql.create_engine(url, pool_pre_ping=not is_sqlite, max_overflow=20)
    if is_sqlite:
        sql.event.listen(engine, "connect", _share_sqlite)
    return sessionmaker(engine, expire_on_commit=False)


def insert(session: Session, table: type[Table]) -> sqlite.Insert | postgresql.Insert:
    """Return an INSERT in the session's own dialect, which supports ON CONFLICT."""
    is_sqlite = session.get_bind().dialect.name == "sqlite"
    return sqlite.insert(table) if is_sqlite else postgresql.insert(table)


def migrate(sessions: Sessions) -> None:
    """Upgrade the tables in one transaction, under a lock that keeps other servers out."""
    from alembic import command
    from alembic.config import Config
    from alembic.util import CommandError

    with sessions.begin() as session:
        connection = session.connection()
        locks = {"sqlite": "BEGIN IMMEDIATE", "postgresql": "SELECT pg_advisory_xact_lock(1)"}
        connection.exec_driver_sql(locks[connection.dialect.name])
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
        try:
            command.upgrade(config, "head")
        except CommandError as error:
            raise OverbankError(f"the job database needs a later Overbank: {error}") from None


def _share_sqlite(connection: Any, _: object) -> None:
    """Let readers go on while another process writes."""
    for setting in ("busy_timeout = 30000", "journal_mode = WAL", "synchronous = NORMAL"):
        connection.execute(f"PRAGMA {setting}")
