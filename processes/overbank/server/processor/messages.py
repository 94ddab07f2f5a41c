"""The processor's settings, and what it exchanges with its child process."""

import sys
from typing import Any

from pydantic import BaseModel, ConfigDict

from overbank.server.job_limits import JobLimits

ANSWER = "answer.json"
"""The name of the file in which the child leaves its answer."""


class Settings(JobLimits):
    """The `processor` section of a resource in pygeoapi's configuration."""

    model_config = ConfigDict(extra="forbid")

    name: str
    process: str
    python: str = sys.executable
    allow_internal_requests: bool = False
    """pygeoapi's own setting, for its callbacks. An input's host must be in `private_hosts`."""


class ChildRequest(BaseModel):
    settings: Settings
    inputs: dict[str, Any]
    outputs: list[str]


class ChildAnswer(BaseModel):
    outputs: dict[str, Any] = {}
    error: str | None = None
