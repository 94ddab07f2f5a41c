// A job's page: its progress while it runs, and then its map and downloads.

import { get, root } from "./api.js";
import { element, errorLine, page, table } from "./dom.js";
import { listed } from "./features.js";
import { jobHeader } from "./job_header.js";
import { layersOf } from "./layers.js";
import { viewer } from "./map.js";
import { progressPanel } from "./progress.js";

const KINDS = {
  "image/tiff": "GeoTIFF",
  "text/csv": "CSV",
  "text/html": "web page",
  "application/json": "JSON",
};

export async function jobPage(id) {
  const status = await get(`/jobs/${id}`);
  const title = [jobHeader(status)];
  if (status.status === "successful") return finished(status, title);
  if (status.finished) return page(title, errorLine(status.message), notes(status));
  const panel = progressPanel(status);
  const redraw = () => panel.node.isConnected && dispatchEvent(new Event("hashchange"));
  setTimeout(() => panel.follow(id).then(redraw, redraw));
  return page(title, panel.node);
}

async function finished(status, title) {
  const url = `${root}/jobs/${status.jobID}`;
  const [results, process] = await Promise.all([
    get(`/jobs/${status.jobID}/results`),
    get(`/processes/${status.processID}`),
  ]);
  const found = await layersOf(status.jobID, results);
  const pages = Object.entries(results).filter(([, entry]) => entry.type === "text/html");
  const heading = [
    ...title,
    ...Object.values(results).flatMap(verdict),
    element(
      "div",
      { class: "actions" },
      pages.map(([name, { href }]) =>
        element("a", { class: "button primary", href, target: "_blank" }, `Open the ${name}`),
      ),
      element("a", { class: "button", href: `${url}/bundle` }, "Download all"),
    ),
  ];
  const rows = Object.entries(results).map(([name, entry]) => [
    name,
    process.outputs[name]?.description,
    download(entry),
  ]);
  const lists = await Promise.all(found.featuresFirst ? found.features.map(listed) : []);
  const rest = [
    ...lists,
    notes(status),
    element("h2", {}, "Results"),
    table(["Name", "What it is", "Get it"], rows),
    element("p", {}, element("a", { href: `${url}/provenance?f=html` }, "How this was made")),
  ];
  const mapped = found.features.length > 0 || found.layers.some((layer) => !layer.role);
  return mapped ? element("div", {}, viewer(found, heading), page(rest)) : page(heading, rest);
}

/** A JSON result may speak for itself, with a `summary` and `warnings`. */
function verdict({ value }) {
  const warnings = Array.isArray(value?.warnings) ? value.warnings : [];
  return [
    ...warnings.map((text) => element("p", { class: "error" }, text)),
    typeof value?.summary === "string" && element("p", {}, value.summary),
  ];
}

function download(entry) {
  if (entry.href)
    return element(
      "a",
      { href: entry.href, download: true },
      KINDS[entry.type.split(";")[0]] ?? "GeoPackage",
    );
  const text = element("pre", {}, JSON.stringify(entry.value ?? entry, null, 1));
  return text.textContent.length < 200
    ? text
    : element("details", {}, element("summary", {}, "Show"), text);
}

function notes({ notes }) {
  const list = element(
    "ul",
    {},
    notes.map((note) => element("li", {}, note)),
  );
  return notes.length > 0 && [element("h2", {}, "Notes on the data"), list];
}
