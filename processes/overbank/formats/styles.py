"""A legend as a QGIS style and as an SLD."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING
from xml.etree.ElementTree import Comment, Element, ElementTree, SubElement, indent

if TYPE_CHECKING:
    from overbank.core.legend import Legend

SUFFIXES = (".qml", ".sld")
MARK = "Written by Overbank"


def write(legend: Legend, raster: Path) -> None:
    """Write both styles beside the raster and under its name, where QGIS finds the .qml itself."""
    for root, suffix in zip((_qml(legend), _sld(legend, raster.stem)), SUFFIXES, strict=True):
        root.insert(0, Comment(MARK))
        indent(root)
        ElementTree(root).write(raster.with_suffix(suffix), "utf-8", xml_declaration=True)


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
