"""Arctangents in degrees that vectorise, which the C library's do not."""

import numpy as np

from overbank_flood.compute import inline

type Float = np.float32

NO_BEARING = np.float32(-1)

# arctan(t) / t as a polynomial in t², good to 2e-8 on 0..1: Abramowitz and Stegun, 4.4.49.
SERIES = tuple(
    np.float32(np.degrees(term))
    for term in (
        *(0.0028662257, -0.0161657367, 0.0429096138, -0.0752896400),
        *(0.1065626393, -0.1420889944, 0.1999355085, -0.3333314528, 1.0),
    )
)


@inline
def angle(opposite: Float, adjacent: Float) -> Float:
    """0 to 90 degrees, from two sides that are not negative and not both 0."""
    steep = opposite > adjacent
    ratio = (adjacent if steep else opposite) / (opposite if steep else adjacent)
    total = np.float32(0)
    for term in SERIES:
        total = total * (ratio * ratio) + term
    return np.float32(90) - total * ratio if steep else total * ratio


@inline
def bearing(east: Float, north: Float) -> Float:
    """Degrees clockwise from north, from 0 up to 360."""
    degrees = angle(abs(east), abs(north))
    degrees = np.float32(180) - degrees if north < 0 else degrees
    degrees = np.float32(360) - degrees if east < 0 else degrees
    degrees = np.float32(0) if degrees >= 360 else degrees
    return NO_BEARING if (east == 0) & (north == 0) else degrees
