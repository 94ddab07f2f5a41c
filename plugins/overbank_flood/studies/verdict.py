"""How far to trust a study's map, in plain words."""

from collections.abc import Iterator

from overbank.api import Document

MODELS = {
    "model": "this model",
    "floodplain_index": "the floodplain index alone",
    "logistic": "logistic regression",
    "hand": "HAND alone",
}
# A lead in AUC that is smaller than this changes no map, however sure it is.
LEAST_LEAD = 0.001
LEAST_APPLICABLE = 0.8


def verdict(scores: Document) -> Document:
    return {"summary": _summary(scores), "warnings": list(_warnings(scores))}


def is_thin(record: Document | None) -> bool:
    return bool(record and (record["small"] or record["clustered"]))


def _summary(scores: Document) -> str:
    kind = "simulated" if scores.get("simulated") else "recorded"
    if scores["basis"] == "model":
        applies = (
            f"This map is by a model that was trained elsewhere. {scores['applicable_share']:.0%} "
            "of this land is like the land that it learned from."
        )
        if scores["record"] is None:
            return f"{applies} No flood record was given, so nothing local was there to score it."
        return (
            f"{applies} It put {scores['capture_top_10']:.0%} of the {kind} flooding in the tenth "
            "of the land that it rated highest, which is a fair test only if it was not trained "
            "on these floods."
        )
    if scores["record"] is None:
        return (
            "This map is made from terrain alone. No flood record was given, so nothing local was "
            "there to score it."
        )
    if "auc" not in scores:
        return (
            f"The {kind} floods all lie in one place, so none could be held out to score this map. "
            "It rests mostly on terrain."
        )
    if is_thin(scores["record"]):
        return (
            "The record is too thin to say how well this map ranks the land as a whole. Its "
            f"scores speak only for the few places with {kind} floods, and may well be too kind."
        )
    return (
        f"Tested on land that it had never seen, the method put {scores['capture_top_10']:.0%} of "
        f"the {kind} flooding in the tenth of the land that it rated highest. Chance would put "
        "10% there."
    )


def _warnings(scores: Document) -> Iterator[str]:
    if is_thin(record := scores["record"]):
        faults = " and ".join(name for name in ("small", "clustered") if record[name])
        where = ", nearly all in a few places" if record["clustered"] else ""
        yield (
            f"The record is {faults}: it marks {record['flood_cells']:,} of the DEM's cells"
            f"{where}. Land that is rated low may only lack a record."
        )
    if scores["basis"] == "model":
        if scores["applicable_share"] < LEAST_APPLICABLE:
            yield (
                f"{1 - scores['applicable_share']:.0%} of this land is unlike any that the model "
                "was trained on. Its scores from training do not speak for that land."
            )
        for difference in scores["differences"]:
            yield f"The factors here may not suit the model: {difference}."
    if "auc" not in scores:
        return
    ahead = {
        name: baseline["auc"]
        for name, baseline in scores.get("baselines", {}).items()
        if baseline["lead_interval"][0] > 0 and baseline["auc"] > scores["auc"] + LEAST_LEAD
    }
    if scores["auc"] < 0.7 or scores.get("auc_interval", [1])[0] < 0.5:
        yield "This map cannot be relied on to tell flooded land from the rest. Do not plan on it."
    elif ahead:
        best = max(ahead, key=ahead.__getitem__)
        yield (
            f"A simpler baseline ranks the land better than this model does: {MODELS[best]} has "
            f"an AUC of {ahead[best]:.3f}, against {scores['auc']:.3f}."
        )
