"""A legend as a QGIS style and as an SLD."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING
from xml.etree.ElementTree import Comment, Element, ElementTree, SubElement, indent

if TYPE_CHECKING:
    from overbank.core.legend import Legend
    from overbank.core.types import Features

SUFFIXES = (".qml", ".sld")
MARK = "Written by Overbank"
# QGIS's symbol for points, lines and polygons: its type, its one layer, and that layer's settings.
SYMBOLS = (
    ("marker", "SimpleMarker", {"color": "{}", "size": "2.4", "outline_color": "#323232"}),
    ("line", "SimpleLine", {"line_color": "{}", "line_width": "0.8"}),
    ("fill", "SimpleFill", {"color": "{}", "outline_style": "no"}),
)
NO_CLASS = "#999999"


def write(legend: Legend, raster: Path) -> None:
    """Write both styles beside the raster and under its name, where QGIS finds the .qml itself."""
    for root, suffix in zip((_qml(legend), _sld(legend, raster.stem)), SUFFIXES, strict=True):
        _save(root, raster.with_suffix(suffix))


def write_for_features(legend: Legend, features: Features, path: Path) -> None:
    """Write a QGIS style beside the features' file, unless they mix points, lines and polygons."""
    from shapely import get_dimensions

    dimensions = set(get_dimensions(features.geometry.to_numpy()).tolist()) - {-1}
    if len(dimensions) != 1:
        return
    kind, drawn_by, settings = SYMBOLS[dimensions.pop()]
    column = features.attrs["coloured_by"]
    root = Element("qgis", version="3.22", styleCategories="Symbology")
    renderer = SubElement(root, "renderer-v2", type="categorizedSymbol", attr=column)
    categories, symbols = _within(renderer, "categories"), _within(renderer, "symbols")
    entries = [(f"{value:.17g}", colour, label) for value, colour, label in legend.entries]
    # QGIS hides a feature that is in no category, and takes an empty value to mean all others.
    entries += [("", NO_CLASS, "no class")] * int(features[column].hasnans)
    for place, (value, colour, label) in enumerate(entries):
        SubElement(
            categories, "category", value=value, label=label, symbol=str(place), render="true"
        )
        symbol = SubElement(symbols, "symbol", type=kind, name=str(place), alpha="1")
        options = SubElement(SubElement(symbol, "layer", {"class": drawn_by}), "Option", type="Map")
        for name, setting in settings.items():
            SubElement(options, "Option", name=name, type="QString", value=setting.format(colour))
    _save(root, path.with_suffix(".qml"))


def _save(root: Element, path: Path) -> None:
    root.insert(0, Comment(MARK))
    indent(root)
    ElementTree(root).write(path, "utf-8", xml_declaration=True)


def _qml(legend: Legend) -> Element:
    root = Element("qgis", version="3.22", styleCategories="Symbology")
    kind = "paletted" if legend.classed else "singlebandpseudocolor"
    renderer = SubElement(_within(root, "pipe"), "rasterrenderer", type=kind, band="1", opacity="1")
    if legend.classed:
        parent, tag = _within(renderer, "colorPalette"), "paletteEntry"
    else:
        low, high = (repr(legend.entries[end].value) for end in (0, -1))
        renderer.attrib |= {"classificationMin": low, "classificationMax": high}
        parent, tag = _within(renderer, "rastershader", "colorrampshader"), "item"
        parent.attrib |= {
            "colorRampType": "INTERPOLATED",
            "minimumValue": low,
            "maximumValue": high,
        }
    for value, colour, label in legend.entries:
        SubElement(parent, tag, value=f"{value:.17g}", color=colour, label=label, alpha="255")
    return root


def _sld(legend: Legend, name: str) -> Element:
    root = Element("StyledLayerDescriptor", version="1.0.0", xmlns="http://www.opengis.net/sld")
    layer = _within(root, "NamedLayer")
    _within(layer, "Name").text = name
    colours = _within(
        layer, "UserStyle", "FeatureTypeStyle", "Rule", "RasterSymbolizer", "ColorMap"
    )
    colours.set("type", "values" if legend.classed else "ramp")
    for value, colour, label in legend.entries:
        SubElement(colours, "ColorMapEntry", color=colour, quantity=f"{value:.17g}", label=label)
    return root


def _within(parent: Element, *tags: str) -> Element:
    for tag in tags:
        parent = SubElement(parent, tag)
    return parent
