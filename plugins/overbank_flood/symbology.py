"""Attributes that say how each kind of map is drawn, wherever it is drawn."""

# ColorBrewer's YlGnBu, and magma reversed. Both stay in order for colour-blind readers.
WETTER = "#ffffd9,#edf8b1,#c7e9b4,#7fcdbb,#41b6c4,#1d91c0,#225ea8,#253494,#081d58"
DARKER = "#fcfdbf,#fec488,#fc8961,#e75263,#b73779,#832681,#51127c,#1d1147,#000004"
RECORD_COLOUR = "#D55E00"

INDEX = {"colours": WETTER, "range": "0,1"}
CLASSES = {"kind": "categorical", "colours": WETTER}
SPREAD = {"units": "index", "colours": DARKER}
APPLICABILITY = {
    "kind": "categorical",
    "labels": '{"0": "outside", "1": "inside"}',
    "colours": "#CC79A7,#E4E7EB",
}
FLOODPLAIN = {
    "kind": "categorical",
    "labels": '{"0": "other land", "1": "floodplain"}',
    "colours": "#E4E7EB,#0072B2",
}
UNRECORDED = {
    "kind": "categorical",
    "labels": '{"0": "other land", "1": "floodplain with no record near"}',
    "colours": "#E4E7EB,#E69F00",
}
MISS_COLOUR, FALSE_ALARM_COLOUR = "#D55E00", "#F0C830"
AGREEMENT = {
    "kind": "categorical",
    "labels": '{"0": "both dry", "1": "hit", "2": "miss", "3": "false alarm"}',
    "colours": f"#E4E7EB,#0072B2,{MISS_COLOUR},{FALSE_ALARM_COLOUR}",
}
DIFFERENCES = {
    "coloured_by": "code",
    "labels": '{"2": "miss", "3": "false alarm"}',
    "colours": f"{MISS_COLOUR},{FALSE_ALARM_COLOUR}",
}
HILLSHADE = {"role": "backdrop", "colours": "#000000,#ffffff", "range": "0,254"}
RECORD = {
    "role": "overlay",
    "kind": "categorical",
    "labels": '{"0": "no record", "1": "flooded"}',
    "colours": f"#FFFFFF,{RECORD_COLOUR}",
}
