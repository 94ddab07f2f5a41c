"""The report's sections on the user's assets, and on the agreement with a reference map."""

from collections.abc import Iterator

import pandas as pd

from overbank.api import Document, Features, Table
from overbank_flood.assessment.processes import Agreement
from overbank_flood.pages import Section, maps
from overbank_flood.studies.findings import Findings

MOST_DIFFERENCES = 10
FLATTERED = " If the model was trained on floods from this reference, these scores flatter it."


def sections(study: Findings) -> Iterator[Section]:
    if study.assessed:
        yield _assets(study.assessed.counts)
    if study.agreed:
        yield _agreement(study.agreed, trained=study.basis != "terrain")


def _assets(counts: Document) -> Section:
    rows = pd.DataFrame(counts["classes"])
    table = pd.DataFrame({"Class": rows["name"], "Assets": rows["count"]})
    table["Share"] = _percent(rows["count"] / counts["rows"])
    if "length_km" in rows:
        table["Length of lines, km"] = rows["length_km"]
    text = (
        f"Each of the {counts['rows']:,} rows is counted in its worst class. The outputs assets "
        "and assets_table give every row's class, and the reason for it."
    )
    return Section("Assets", [text, table])


def _agreement(agreed: Agreement, *, trained: bool) -> Section:
    scores, rows = agreed.scores, pd.DataFrame(agreed.scores["table"])
    table = pd.DataFrame(
        {
            "Zone": rows["zone"],
            "Classes": rows["name"] + " or above",
            "CSI": rows["csi"],
            "Hit rate": _percent(rows["hit_rate"]),
            "False alarm ratio": _percent(rows["false_alarm_ratio"]),
            "Missed, km²": rows["miss_km2"],
            "False alarms, km²": rows["false_alarm_km2"],
        }
    )
    # The first zone is all of them together. Each of the others has only the usual threshold.
    shown = (rows["zone"] == rows["zone"][0]) | (rows["threshold"] == scores["threshold"])
    largest = agreed.differences[:MOST_DIFFERENCES]
    parts = [
        " ".join([scores["summary"], *scores["warnings"]]),
        "A disagreement does not say which of the two is wrong. A reference may allow for "
        "defences, or leave out small rivers, and this map gives no return period."
        + FLATTERED
        * trained,
        maps.numbered_map(agreed.map, largest),
        table[shown],
    ]
    if len(largest):
        parts += ["The largest disagreements, as numbered on the map:", _differences(largest)]
    return Section("Agreement with the reference", parts)


def _differences(largest: Features) -> Table:
    table = pd.DataFrame({"Number": range(1, len(largest) + 1), "Kind": largest["kind"]})
    table["Area, km²"] = largest["area_km2"]
    for name in largest.columns.intersection(["latitude", "longitude"]):
        table[name.capitalize()] = largest[name].map("{:.5f}".format)
    return table


def _percent(shares: pd.Series) -> pd.Series:
    """As objects, so that the page aligns the column as it does numbers."""
    return shares.astype(float).map("{:.1%}".format, na_action="ignore").astype(object)
