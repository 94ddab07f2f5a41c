"""The job database, which servers and workers all write to. It is SQLite or PostgreSQL."""
