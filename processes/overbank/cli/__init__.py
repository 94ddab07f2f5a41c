"""The `overbank` command."""

from overbank.cli.commands import main

__all__ = ["main"]
