// The controls for an input that takes files.

import { element, fill } from "./dom.js";

const SIDECAR = /\.(shx|dbf|prj|cpg|tfw|wld|xml|qix|sbn|sbx|qmd|qml|sld|ovr|msk)$/i;
const OPTIONS = { crs: "Coordinate system", x: "Column of x", y: "Column of y" };

/**
 * One file with its sidecars; or, if `several`, any number of those. Tiles share their options,
 * but files that are `unlike` each have their own.
 */
export function filePicker(attributes, several, unlike = false) {
  const input = element("input", { type: "file", multiple: true, ...attributes, onchange: show });
  const caption = element("span");
  const clear = element(
    "button",
    { type: "button", "aria-label": "Remove the file", onclick: reset },
    "×",
  );
  const zone = element("div", { class: "drop" }, caption, input, clear);
  const options = element("div");
  for (const event of ["dragenter", "dragleave", "drop"]) {
    zone.addEventListener(event, () => zone.classList.toggle("over", event === "dragenter"));
  }

  function show() {
    const names = [...input.files].map((file) => file.name).join(", ");
    caption.textContent = names || "Drop a file here, or click to choose";
    zone.classList.toggle("filled", Boolean(names));
    clear.hidden = !names;
    fill(options);
  }

  function reset() {
    input.value = "";
    show();
    input.focus();
  }

  async function value(upload) {
    const files = [...input.files];
    if (!files.length) return undefined;
    const link = async (group) => ({ href: (await upload(group)) + fragment(group[0].name) });
    return several ? Promise.all(groups(files).map(link)) : link(files);
  }

  function fragment(file) {
    const pairs = [...options.querySelectorAll("input")]
      .filter((box) => box.value.trim() && ["", file].includes(box.dataset.file))
      .map((box) => `${box.name}=${encodeURIComponent(box.value.trim())}`);
    return pairs.length ? `#${pairs.join("&")}` : "";
  }

  /** The server's message names the options that would settle a file: offer a box for each. */
  function explain(message) {
    const [, cause, example] = message.match(/^(.*) Settle it as in '[^#]*#(.*)'\.$/s) ?? [];
    const files = groups([...input.files]).map(([first]) => first?.name);
    for (const file of unlike && files.length > 1 ? files : [""]) {
      for (const [name, placeholder] of new URLSearchParams(example)) {
        offer(file, name, placeholder);
      }
    }
    return cause ? `${cause} Fill in what is missing above, and run it again.` : message;
  }

  function offer(file, name, placeholder) {
    const boxes = [...options.querySelectorAll("input")];
    if (boxes.some((box) => box.name === name && box.dataset.file === file)) return;
    const box = element("input", {
      name,
      placeholder: placeholder === "COLUMN" ? "its name" : `such as ${placeholder}`,
    });
    box.dataset.file = file;
    const label = (OPTIONS[name] ?? `Which ${name}`) + (file && `, for ${file}`);
    options.append(element("label", { class: "pair" }, label, box));
  }

  show();
  return { node: element("div", {}, zone, options), value, explain };
}

/** Any number of files, each under a name of the user's. */
export function namedPickers(attributes) {
  const rows = [];
  const add = element("button", { type: "button", ...attributes, onclick: addRow }, "Add one");

  function addRow() {
    const name = element("input", { placeholder: "Its name", "aria-label": "Name of the layer" });
    const picker = filePicker({ "aria-label": "File of the layer" }, false);
    picker.node.addEventListener("change", ({ target }) => {
      name.value ||= target.files?.[0]?.name.replace(/\..*/, "") ?? "";
    });
    rows.push({ name, picker });
    add.before(element("div", { class: "pair" }, name, picker.node));
    name.focus();
  }

  async function value(upload) {
    const named = new Map();
    for (const { name, picker } of rows) {
      const link = await picker.value(upload);
      if (link && named.has(name.value.trim())) throw new Error("Two of these have the same name.");
      if (link) named.set(name.value.trim(), link);
    }
    return named.size ? { value: Object.fromEntries(named) } : undefined;
  }

  function explain(message, input) {
    const row = rows.find(({ name }) => input.endsWith(`(${name.value.trim()})`));
    return row ? `${row.name.value}: ${row.picker.explain(message)}` : message;
  }

  return { node: element("div", {}, add), value, explain };
}

function groups(files) {
  const main = files.filter((file) => !SIDECAR.test(file.name));
  const stem = (file) => file.name.replace(/\.[^.]*$/, ".");
  const beside = (file) =>
    files.filter((each) => SIDECAR.test(each.name) && each.name.startsWith(stem(file)));
  return main.length ? main.map((file) => [file, ...beside(file)]) : [files];
}
