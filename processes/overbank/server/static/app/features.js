// Features that have classes: drawn on the map, and listed in a table.

import { get } from "./api.js";
import { element, table, words } from "./dom.js";

const MOST_DRAWN = 10000;
const MOST_LISTED = 20;
const NO_CLASS = "#999999";

/** A collection's features as a layer, if they have a style. They are fetched when first needed. */
export function featureLayer(name, path, { style, extent }) {
  if (!style) return [];
  const colours = style.colours.split(",");
  const entries = Object.entries(JSON.parse(style.labels)).map(([value, label], place) => ({
    value: Number(value),
    label,
    colour: colours[place],
  }));
  let items;
  const load = () => (items ??= get(`${path}/items`, { limit: MOST_DRAWN }));
  const entryOf = ({ properties }) =>
    entries.find(({ value }) => value === properties[style.coloured_by]);
  return [{ title: words(name), box: extent.spatial.bbox[0], entries, entryOf, load }];
}

/** The layer for Leaflet. A click on a feature calls `choose` with its place and properties. */
export async function drawn(layer, choose) {
  const style = (feature) => {
    const colour = layer.entryOf(feature)?.colour ?? NO_CLASS;
    const isLine = feature.geometry.type.includes("Line");
    const outline = { color: isLine ? colour : "#323232", weight: isLine ? 4 : 0.7 };
    return { ...outline, fillColor: colour, fillOpacity: 0.9, radius: 6 };
  };
  return L.geoJSON(await layer.load(), {
    style,
    pointToLayer: (_, place) => L.circleMarker(place),
    onEachFeature: ({ properties }, shape) =>
      shape.on("click", (event) => {
        L.DomEvent.stopPropagation(event);
        choose(event.latlng, properties);
      }),
  });
}

/** Says so if only some of the features are shown. */
export function someOf(shown, { numberMatched }) {
  const [some, all] = [shown, numberMatched].map((count) => count.toLocaleString("en"));
  const text = `The first ${some} of ${all} are shown. The download has them all.`;
  return shown < numberMatched && element("p", { class: "quiet" }, text);
}

/** A user's own value is shown as it is, and never rounded. */
export const asText = (value) => String(value ?? "");

export async function listed(layer) {
  const items = await layer.load();
  const rows = items.features.slice(0, MOST_LISTED).map((feature) => feature.properties);
  const cell = (text) => element("div", { class: text.length > 30 && "sentence" }, text);
  const cells = rows.map((row) => Object.values(row).map(asText).map(cell));
  return [
    element("h2", {}, layer.title),
    table(Object.keys(rows[0]), cells),
    someOf(rows.length, items),
  ];
}
