"""Names as people type them."""

import re

import pandas as pd


def plain(name: object) -> str:
    """A name without its case, spaces or punctuation."""
    return re.sub(r"[\W_]", "", str(name).lower())


def folded(text: pd.Series) -> pd.Series:
    """Equal for the ways in which one name gets typed."""
    return text.str.normalize("NFKC").str.casefold().str.rstrip(".")
