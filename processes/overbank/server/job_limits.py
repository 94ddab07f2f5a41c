"""The settings that Overbank's own server and its pygeoapi processor share."""

from pathlib import Path

from pydantic import BaseModel, PositiveFloat, PositiveInt


class JobLimits(BaseModel):
    """What a client's request may reach, and how large a job it may make."""

    folders: list[Path] = []
    private_hosts: list[str] = []
    max_file_mb: PositiveInt = 4096
    max_cells: PositiveInt = 2_000_000_000
    max_memory_mb: PositiveInt | None = None
    max_job_minutes: PositiveFloat = 24 * 60
