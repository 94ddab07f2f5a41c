"""Units of length, as people write them."""

import pytest

from overbank.api.units import name_and_unit


@pytest.mark.parametrize(
    ("column", "name", "unit"),
    [
        ("depth_in", "depth", "in"),
        ("Depth (inches)", "Depth", "in"),
        ('Depth ["]', "Depth", "in"),
        ("Level (')", "Level", "ft"),
        ("Depth in metres", "Depth", "m"),
        ("depth_in_ft", "depth", "ft"),
        ("waterLevelFt", "water Level", "ft"),
        ("Level (mAOD)", "Level", "m"),
        ("elev_ftUS", "elev", "us-ft"),
        ("Level in NAVD88", "Level in NAVD88", ""),
        ("basin", "basin", ""),
    ],
)
def test_a_columns_name_is_split_from_its_unit(column, name, unit):
    assert name_and_unit(column) == (name, unit)
