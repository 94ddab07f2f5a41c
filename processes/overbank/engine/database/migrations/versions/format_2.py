"""The cache, and users' turns. What earlier jobs made is kept, since it cannot be made again."""

from alembic import op
from sqlalchemy import BigInteger, Boolean, Column, Double, String, true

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
