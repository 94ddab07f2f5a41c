"""The configuration: pygeoapi's own format, plus an `overbank` section."""

import os
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal
from urllib.parse import urlsplit

import yaml
from pydantic import BaseModel, ConfigDict, Field, PositiveInt, ValidationError
from pygeoapi.util import yaml_load

from overbank.api import InputError

LOOPBACK = ("127.0.0.1", "localhost")

PYGEOAPI_DEFAULTS: dict[str, Any] = {
    "server": {
        "bind": {"host": "127.0.0.1", "port": 5000},
        "mimetype": "application/json; charset=UTF-8",
        "encoding": "utf-8",
        "languages": ["en-US"],
        "limits": {"default_items": 1000, "max_items": 10000},
    },
    "logging": {"level": "WARNING"},
    "metadata": {
        "identification": {
            "title": "Overbank",
            "description": "Flood susceptibility maps, with an honest score",
            "keywords": ["flood", "susceptibility"],
            "terms_of_service": "",
        },
        "license": {"name": "MIT", "url": "https://opensource.org/license/mit"},
        "provider": {"name": "Overbank"},
        "contact": {"name": "The operator of this server"},
    },
}


class Settings(BaseModel):
    """The `overbank` section."""

    model_config = ConfigDict(extra="forbid")

    workspace: Path = Path("overbank-workspace")
    workers: PositiveInt = min(os.cpu_count() or 1, 4)
    folders: list[Path] = []
    private_hosts: list[str] = []
    max_file_mb: PositiveInt = 4096


class Bind(BaseModel):
    host: str
    port: int = Field(ge=0, le=65535)


class Server(BaseModel):
    """The part of pygeoapi's `server` section that we read ourselves."""

    bind: Bind
    url: str | None = Field(default=None, pattern="^https?://.")


class Logging(BaseModel):
    level: Literal["CRITICAL", "ERROR", "WARNING", "INFO", "DEBUG", "NOTSET"]


class Sections(BaseModel):
    model_config = ConfigDict(extra="forbid")

    server: Server
    logging: Logging
    metadata: dict[str, Any]
    resources: dict[str, Any] = Field(default={}, max_length=0)
    overbank: Settings = Field(default_factory=Settings)


@dataclass
class Config:
    pygeoapi: dict[str, Any]
    settings: Settings
    server: Server

    @property
    def url(self) -> str:
        """The address that links are made from."""
        local = f"http://{self.server.bind.host}:{self.server.bind.port}"
        return (self.server.url or local).rstrip("/")

    @property
    def own_urls(self) -> set[str]:
        return {self.url, *(f"http://{host}:{self.server.bind.port}" for host in LOOPBACK)}


def load(path: Path | None, port: int | None = None, workspace: Path | None = None) -> Config:
    """Read a file, or none, over the defaults. Its paths are relative to its own folder."""
    merged = _merge(PYGEOAPI_DEFAULTS, _read(path) if path else {})
    try:
        sections = Sections.model_validate(merged)
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError("config", f"{'.'.join(map(str, first['loc']))}: {first['msg']}") from None
    server, settings = sections.server, sections.overbank
    if server.bind.host not in LOOPBACK:
        raise InputError(
            "config",
            f"server.bind.host is {server.bind.host}, but the server has no access control and so "
            "listens only on 127.0.0.1. To reach it from elsewhere, put an authenticating proxy "
            "in front and set server.url.",
        )

    base = path.parent if path else Path()
    settings.workspace = (workspace or base / settings.workspace.expanduser()).resolve()
    settings.folders = [(base / folder.expanduser()).resolve() for folder in settings.folders]
    if port is not None:
        # An address that only repeats `bind` must follow it to the new port.
        if server.url and urlsplit(server.url).port == server.bind.port:
            server.url = None
        server.bind.port = port
    merged.pop("overbank", None)
    return Config(merged, settings, server)


def _read(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            content = yaml_load(file)
    except (OSError, yaml.YAMLError) as error:
        raise InputError("config", str(error)) from None
    if not isinstance(content, dict | None):
        raise InputError("config", f"{path.name} must hold sections such as server and overbank")
    return content or {}


def _merge(defaults: Any, given: Any) -> Any:
    if isinstance(given, dict):
        defaults = defaults if isinstance(defaults, dict) else {}
        merged = {key: _merge(defaults.get(key), given.get(key)) for key in defaults | given}
        return {key: value for key, value in merged.items() if value is not None}
    return deepcopy(defaults) if given is None else given
