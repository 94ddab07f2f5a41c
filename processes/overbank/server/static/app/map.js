// The map, with its layer switch, legend and opacity.

import { settings } from "./api.js";
import { element, errorLine, figure, fill } from "./dom.js";
import { drawn, someOf } from "./features.js";
import { placePanel } from "./place.js";

const OPACITY = 90;

export function viewer({ layers, features, featuresFirst, probe }, heading) {
  const choices = layers.filter((layer) => !layer.role);
  const [west, south, east, north] = (choices[0] ?? features[0]).box;
  const bounds = L.latLngBounds([south, west], [north, east < west ? east + 360 : east]);
  const label = "Map. Arrow keys move it, plus and minus zoom, and Enter explains its centre.";
  const canvas = element("div", { class: "map", role: "application", "aria-label": label });
  const map = L.map(canvas, { zoomSnap: 0.25, maxZoom: 20, fadeAnimation: false });
  const tiles = (layer, zIndex, className) =>
    L.tileLayer(layer.tiles, { bounds, zIndex, className, maxZoom: 20, updateWhenZooming: false });
  map.attributionControl.setPrefix("Leaflet");
  L.control.scale({ imperial: false }).addTo(map);
  if (settings.basemap)
    L.tileLayer(settings.basemap, { attribution: settings.attribution, maxZoom: 20 }).addTo(map);
  for (const layer of layers) if (layer.role === "backdrop") tiles(layer, 2, "shaded").addTo(map);
  const oninput = () => shown.setOpacity(opacity.value / 100);
  const opacity = element("input", { type: "range", min: 0, max: 100, value: OPACITY, oninput });
  let shown;

  const key = element("div", { class: "legend" });
  const menu = element("select", { "aria-label": "Layer", onchange: choose }, options(choices));
  async function choose() {
    const layer = choices[menu.value];
    shown?.remove();
    shown = tiles(layer, 3, "shaded")
      .setOpacity(opacity.value / 100)
      .addTo(map);
    const legend = await layer.legend();
    if (layer === choices[menu.value]) fill(key, keyOf(legend, layer));
  }
  if (choices.length) choose();

  const overlays = layers.filter((layer) => layer.role === "overlay");
  const place = placePanel(map, choices, () => choices[menu.value], probe);
  // Leaflet needs the map's size, which it has only once it is on the page.
  const fit = (box) => map.invalidateSize().fitBounds(box, { padding: [10, 10], animate: false });
  const placed = new Promise((resolve) =>
    new ResizeObserver((_, observer) => {
      if (!canvas.clientHeight) return;
      observer.disconnect();
      resolve(fit(bounds));
    }).observe(canvas),
  );

  async function draw(layer) {
    const [shapes] = await Promise.all([drawn(layer, place.showRow), placed]);
    // One stray address far away must not shrink the rest to a dot.
    const classed = shapes.getLayers().filter((shape) => layer.entryOf(shape.feature));
    if (!choices.length && classed.length) fit(L.featureGroup(classed).getBounds());
    return shapes;
  }

  const slider = element("label", { class: "control" }, "Opacity", opacity);
  const controls = [
    element("h2", {}, "Layer"),
    ...(choices.length ? [menu, key, slider] : []),
    ...overlays.map((layer) => toggle(map, tiles(layer, 4), layer)),
    ...features.map((layer) => featureToggle(map, layer, draw, featuresFirst)),
  ];
  return element(
    "section",
    { class: "viewer" },
    canvas,
    element("aside", {}, heading, controls, place.node),
  );
}

function options(layers) {
  const all = layers.map((layer, place) => [
    layer.group,
    element("option", { value: place }, layer.title),
  ]);
  const within = (group) => all.filter(([each]) => each === group).map(([, option]) => option);
  const groups = [...new Set(layers.map((layer) => layer.group))];
  return groups.map((group) =>
    group ? element("optgroup", { label: group }, within(group)) : within(group),
  );
}

function keyOf({ classed, entries }, layer) {
  const about = layer.description && element("p", { class: "quiet" }, layer.description);
  if (classed) {
    const swatch = (colour) => element("span", { class: "swatch", style: `background: ${colour}` });
    return [
      element(
        "ul",
        {},
        entries.map(({ colour, label }) => element("li", {}, swatch(colour), label)),
      ),
      about,
    ];
  }
  const ramp = `background: linear-gradient(90deg, ${entries.map((entry) => entry.colour)})`;
  const [low, high] = [entries[0], entries.at(-1)].map((entry) => figure(entry.value));
  const ends = layer.range || layer.kind === "circular" ? [low, high] : [`≤ ${low}`, `≥ ${high}`];
  const labels = [ends[0], layer.units, ends[1]].map((text) => element("span", {}, text));
  return [
    element("div", { class: "ramp", style: ramp }),
    element("div", { class: "ends" }, labels),
    about,
  ];
}

function toggle(map, tiles, layer) {
  const onchange = ({ target }) => (target.checked ? tiles.addTo(map) : tiles.remove());
  const swatch = element("span", {
    class: "swatch outline",
    style: `border-color: ${layer.colours.split(",").at(-1)}`,
  });
  tiles.addTo(map);
  return element(
    "label",
    { class: "control" },
    element("input", { type: "checkbox", checked: true, onchange }),
    swatch,
    layer.title,
  );
}

function featureToggle(map, layer, draw, checked) {
  const key = element("div");
  const box = element("input", { type: "checkbox", checked, onchange });
  let drawing;
  async function onchange() {
    try {
      const [shapes, items] = await Promise.all([(drawing ??= draw(layer)), layer.load()]);
      const legend = element("div", { class: "legend" }, keyOf({ ...layer, classed: true }, layer));
      fill(key, box.checked && [legend, someOf(items.features.length, items)]);
      box.checked ? shapes.addTo(map) : shapes.remove();
    } catch (error) {
      fill(key, errorLine(error.message));
    }
  }
  if (checked) onchange();
  return element("div", {}, element("label", { class: "control" }, box, layer.title), key);
}
