"""The errors that Overbank raises on purpose."""

from collections.abc import Collection
from difflib import get_close_matches


class OverbankError(Exception):
    """The base of every error whose message is meant for the user."""


class InputError(OverbankError, ValueError):
    """The caller's fault: exit code 2 from the command, status 400 from the server."""

    def __init__(self, name: str, cause: str) -> None:
        super().__init__(name, cause)
        self.name = name
        self.cause = cause

    def __str__(self) -> str:
        return f"{self.name}: {self.cause}"


class PluginError(OverbankError):
    """A plugin breaks its contract."""


def hint(name: str, known: Collection[str]) -> str:
    """How to go on, after saying that a name is unknown."""
    close = get_close_matches(name[:100], list(known), n=1)
    return f"; did you mean {close[0]}?" if close else f"; choose from {', '.join(known)}"
