"""The job database: SQLite by default, or PostgreSQL. Servers and workers all write it."""
