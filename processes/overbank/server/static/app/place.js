// What the map says of one place, and why.

import { dismiss, execute, get } from "./api.js";
import { element, errorLine, figure, fill } from "./dom.js";
import { asText } from "./features.js";

const MOST_BARS = 8;

export function placePanel(map, layers, current, probe) {
  const invitation = layers.length
    ? `Click the map to see a place's ${probe ? "score, and why" : "values"}.`
    : "Click a point or a shape to see its row.";
  const body = element(
    "div",
    { "aria-live": "polite" },
    element("p", { class: "quiet" }, invitation),
  );
  const marker = L.circleMarker([0, 0], {
    radius: 7,
    color: "black",
    weight: 2,
    fillColor: "white",
    fillOpacity: 0.6,
    interactive: false,
  });
  let latest;

  async function look(point) {
    if (!layers.length) return;
    const { lng, lat } = (latest = point).wrap();
    const where = element("p", { class: "quiet" }, `${lat.toFixed(5)}°, ${lng.toFixed(5)}°`);
    const show = (...parts) => {
      if (point === latest) fill(body, where, ...parts);
      body.scrollIntoView({ block: "nearest" });
    };
    marker.setLatLng(point).addTo(map);
    const wanted = [...new Set([...layers.filter((layer) => !layer.group), current()])];
    const values = await Promise.all(wanted.map((layer) => valueAt(layer, lng, lat)));
    if (values[0] === null) return show(element("p", {}, "This place is not mapped."));
    const pairs = wanted.map((layer, place) => [
      element("dt", {}, layer.title),
      element("dd", {}, inWords(layer, values[place])),
    ]);
    const list = element("dl", { class: "tree" }, pairs);
    show(list, probe && element("p", { class: "quiet" }, "Working out why…"));
    const mapped = values[wanted.findIndex((layer) => layer.probe)];
    if (probe)
      show(
        list,
        await reasons(probe, lng, lat, mapped, layers).catch((error) => errorLine(error.message)),
      );
  }

  function showRow(point, properties) {
    marker.setLatLng((latest = point)).addTo(map);
    const pairs = Object.entries(properties)
      .filter(([, value]) => value !== null)
      .map(([name, value]) => [element("dt", {}, name), element("dd", {}, asText(value))]);
    fill(body, element("dl", { class: "tree" }, pairs));
    body.scrollIntoView({ block: "nearest" });
  }

  map.on("click", ({ latlng }) => look(latlng));
  map.on("keydown", ({ originalEvent: { key, target } }) => {
    if (key === "Enter" && target === map.getContainer()) look(map.getCenter());
  });
  const node = element("section", { class: "place" }, element("h2", {}, "This place"), body);
  return { node, showRow };
}

async function valueAt(layer, longitude, latitude) {
  const [west, south, east, north] = layer.box;
  const beside = west < east && (longitude < west || longitude > east);
  if (beside || latitude < south || latitude > north) return null;
  const query = { bbox: [longitude, latitude, longitude, latitude], properties: layer.name };
  const coverage = await get(`${layer.path}/coverage`, query).catch(() => null);
  return coverage?.ranges[layer.name].values[0] ?? null;
}

function inWords(layer, value) {
  return value === null ? "none" : (JSON.parse(layer.labels ?? "{}")[value] ?? figure(value));
}

async function reasons(probe, longitude, latitude, mapped, layers) {
  const { body, headers } = await execute(probe.process, { ...probe.inputs, longitude, latitude });
  // A click is not worth keeping among the jobs.
  await dismiss(headers.get("link").match(/\/jobs\/([^/>]+)>/)[1]);
  const { value, base, unit, contributions } = Object.values(body)[0].value;
  if (Math.abs(value - mapped) > 1e-4)
    throw new Error("This job's steps do not explain its map here.");
  const rest = contributions.slice(MOST_BARS);
  const others = {
    factor: `${rest.length} others`,
    effect: rest.reduce((sum, each) => sum + each.effect, 0),
  };
  const rows = [...contributions.slice(0, MOST_BARS), ...(rest.length ? [others] : [])];
  const largest = Math.max(...rows.map((row) => Math.abs(row.effect))) || 1;
  const about = ({ factor }) => layers.find((layer) => layer.name === factor)?.description;
  const caption = `Why: from an average of ${figure(base)}, each factor raises or lowers the ${unit} (SHAP).`;
  return [
    element("p", {}, caption),
    element(
      "table",
      { class: "bars" },
      rows.map((row) => barRow(row, largest, about(row))),
    ),
  ];
}

function barRow({ factor, value, units, effect }, largest, about) {
  const bar = element("div", {
    class: effect < 0 ? "bar lowers" : "bar",
    style: `--size: ${Math.abs(effect) / largest}`,
  });
  const amount =
    value === undefined ? "" : value === null ? "missing" : `${figure(value)} ${units}`;
  return element(
    "tr",
    {},
    element(
      "th",
      { scope: "row", title: about },
      factor.replaceAll("_", " "),
      element("span", { class: "amount" }, amount),
    ),
    element("td", { class: "track" }, bar),
    element("td", {}, `${effect < 0 ? "−" : "+"}${Math.abs(effect).toFixed(2)}`),
  );
}
