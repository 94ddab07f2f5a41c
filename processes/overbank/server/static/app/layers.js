// A job's rasters and classed features as layers, found from its results and their own metadata.
//
// A layer's `role` may be backdrop or overlay. Its `probe` names a process that explains a place,
// and whose files are this job's steps' outputs, or else its inputs, of the same names.

import { Problem, get, root } from "./api.js";
import { words } from "./dom.js";
import { featureLayer } from "./features.js";

export async function layersOf(job, results) {
  const own = await Promise.all(
    Object.entries(results).map(([name, link]) => layersAt(name, link)),
  );
  const features = own.flat().filter((layer) => layer.load);
  const layers = own.flat().filter((layer) => layer.tiles);
  const process = layers.find((layer) => layer.probe)?.probe;
  const probe = process && (await probeFor(job, process));
  const more = await Promise.all(
    Object.entries(probe?.inputs ?? {}).map(([name, link]) => layersAt(name, link)),
  );
  const extra = more.flat().filter((layer) => !layers.some((each) => each.name === layer.name));
  // Beside a choice of rasters, as in a study, features would hide the main result.
  const featuresFirst = layers.length < 2;
  return { layers: [...layers, ...extra], features, featuresFirst, probe };
}

async function layersAt(output, link) {
  const [, job, name] = link?.href?.match(/\/jobs\/([^/]+)\/results\/([^/#]+)$/) ?? [];
  if (!job || !/^image|geopackage/.test(link.type ?? "image")) return [];
  const path = `/collections/${job}.${name}`;
  const collection = await get(path).catch(unlessUnplaced);
  if (collection?.itemType === "feature") return featureLayer(output, path, collection);
  const entries = Object.entries(collection?.layers ?? {});
  const alone = entries.length === 1 && name.endsWith(entries[0][0]);
  return entries.map(([layer, attributes]) => ({
    ...attributes,
    path,
    name: layer,
    group: alone ? "" : words(output),
    title: attributes.title ?? (alone ? words(layer) : layer),
    description: attributes.description ?? (alone ? collection.description : ""),
    box: collection.extent.spatial.bbox[0],
    tiles: `${root}${path}/tiles/{z}/{x}/{y}.png?properties=${encodeURIComponent(layer)}`,
    legend: () => get(`${path}/legend`, { properties: layer }),
  }));
}

async function probeFor(job, process) {
  const [description, provenance] = await Promise.all([
    get(`/processes/${process}`),
    get(`/jobs/${job}/provenance`),
  ]);
  const inner = provenance.steps.map((step) => step.outputs);
  const known = Object.assign({}, provenance.request.inputs, ...inner);
  const files = Object.entries(description.inputs).filter(
    ([, port]) => port.schema.contentMediaType,
  );
  const inputs = files.map(([name, port]) => [
    name,
    { type: port.schema.contentMediaType, ...known[name] },
  ]);
  return inputs.every(([, link]) => link.href) && { process, inputs: Object.fromEntries(inputs) };
}

/** A raster on a local grid has no place on a map. */
function unlessUnplaced(error) {
  if (!(error instanceof Problem)) throw error;
}
