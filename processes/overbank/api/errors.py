"""The errors that Overbank raises on purpose."""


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
