// Beside a box that names part of another input, a menu of what that input really holds.

import { textBox } from "./controls.js";
import { element, fill } from "./dom.js";

const OFFERS = {
  columnsOf: (files) => [...columnsOf(files).keys()].map(option),
  namesOf: (files) => files.map(({ key }) => option(key)),
  valuesOf: (files) => byColumn(files, (_, values) => values.map(option)),
  rowsOf: (files) =>
    byColumn(files, (column, values) => [
      ...values.map((value) => new Option(value, `${column}=${value}`)),
      new Option("Any value", `${column}=*`),
    ]),
};

export const offersFrom = ({ form }) => Object.keys(OFFERS).find((kind) => form[kind]);

/** Call `refresh` when any file changes. `filesOf` gives an input's files by its name. */
export function offeringBox(port, initial, attributes, { filesOf }) {
  const kind = offersFrom(port);
  const control = textBox(port, initial, attributes);
  const { box } = control;
  const select = element("select", { "aria-label": `Choose for ${port.title}`, oninput: pick });
  let shown;

  function pick() {
    const before = port.maxOccurs === 1 ? undefined : box.value.trim().replace(/([^;])$/, "$1;");
    box.value = before === undefined ? select.value : `${before} ${select.value};`.trim();
    select.value = "";
  }

  function refresh() {
    const offers = OFFERS[kind](filesOf(port.form[kind]));
    const made = offers.map((each) => each.outerHTML).join();
    if (made === shown) return;
    shown = made;
    fill(select, new Option("Choose…", ""), offers);
    select.disabled = !offers.length;
  }

  control.node.prepend(element("div", { class: "offering" }, box, select));
  return { ...control, refresh };
}

const option = (text) => new Option(text, text);

/** Each column's values in all of the files. A file whose column is chosen has only that one. */
function columnsOf(files) {
  const columns = new Map();
  for (const { contents, options } of files) {
    for (const [name, values] of Object.entries(contents?.columns ?? {})) {
      if (options.column && name !== options.column) continue;
      columns.set(name, [...new Set([...(columns.get(name) ?? []), ...values])]);
    }
  }
  return columns;
}

/** Columns of a few values come first, since they are the ones that sort rows into kinds. */
function byColumn(files, optionsFor) {
  const columns = [...columnsOf(files)].filter(([, values]) => values.length);
  return columns
    .toSorted(([, some], [, others]) => some.length - others.length)
    .map(([label, values]) => element("optgroup", { label }, optionsFor(label, values)));
}
