"""Lists and counts, as a sentence gives them."""

from collections.abc import Sequence


def listed(items: Sequence[str]) -> str:
    """As in a, b and c."""
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'s' * (count != 1)}"
