"""A flood record's cells. Many records of features also list places that did not flood."""

import re

import pandas as pd

from overbank.api import Array, Features, InputError, Note, Raster
from overbank.api.grid import Grid
from overbank.api.masks import marks
from overbank_flood.names import plain

SAYS_FLOODED = r"(is|was)?(flood(ed|ing)?|inundated|wet)(status|flag|label|yn)?"
MAY_SAY_FLOODED = r"label|class|target|status|type|presence"
YES = {"1", "true", "t", "yes", "y", "flood", "flooded", "wet", "inundated"}
NO = {"0", "false", "f", "no", "n", "nonflood", "nonflooded", "noflood", "notflooded", "dry"}


def recorded(floods: Raster | Features, grid: Grid, note: Note, label: str = "floods") -> Array:
    """1 where flooded, 0 where not, and NaN where a raster does not say."""
    is_table = isinstance(floods, pd.DataFrame)
    return marks(label, only_floods(floods, note) if is_table else floods, grid, note)


def only_floods(features: Features, note: Note) -> Features:
    for name in features.columns.drop("geometry"):
        if not re.fullmatch(f"{SAYS_FLOODED}|{MAY_SAY_FLOODED}", plain(name)):
            continue
        answers = features[name].dropna().convert_dtypes().astype(str).replace("-1", "0").map(plain)
        said = set(answers)
        counts = any(each.isdigit() for each in said - YES - NO)  # such as classes 0 to 5
        sure = re.fullmatch(SAYS_FLOODED, plain(name))
        if said & NO and (sure or (said & YES and not counts)):
            dry = answers.index[answers.isin(NO)]
            if len(dry) == len(features):
                raise InputError("floods", f"its column {name} says that none of them flooded")
            share = f"{len(dry):,} of {len(features):,}"
            note(f"floods: its column {name} says that {share} did not flood; taken as dry.")
            features = features.drop(dry)
    return features
