// A form's field for each input of a process, made from its description.

import { Problem } from "./api.js";
import { element, errorLine } from "./dom.js";
import { filePicker, namedPickers } from "./files.js";

const isFile = (schema) => Boolean((schema?.oneOf?.[0] ?? schema)?.contentMediaType);

export function field(name, port) {
  const id = `input-${name}`;
  const error = Object.assign(errorLine(), { id: `${id}-error` });
  const control = controlFor(port, { id, "aria-describedby": `${id}-about ${error.id}` });
  const node = element(
    "div",
    { class: "field", "data-input": name, oninput: () => showError() },
    element("label", { id: `${id}-label`, for: id }, port.title),
    element("p", { id: `${id}-about`, class: "quiet" }, port.description),
    element("div", {}, control.node, error),
  );

  async function value(upload) {
    try {
      const given = await control.value(upload);
      if (given === undefined && port.minOccurs) throw new Error("This is needed.");
      return given;
    } catch (cause) {
      throw cause.name === "AbortError"
        ? cause
        : new Problem({ message: cause.message, input: name });
    }
  }

  function showError(problem) {
    const message = problem?.message.replace(`${problem.input}: `, "") ?? "";
    const target = node.querySelector("input, select, textarea, button");
    error.textContent = problem ? (control.explain?.(message, problem.input) ?? message) : "";
    target.setAttribute("aria-invalid", Boolean(problem));
    if (!problem) return;
    node.closest("details")?.setAttribute("open", "");
    target.focus();
    error.scrollIntoView({ block: "nearest" });
  }

  const main = Boolean(port.minOccurs || port.keywords?.includes("main"));
  return { name, main, node, value, showError };
}

function controlFor({ schema, maxOccurs, examples }, attributes) {
  const several = maxOccurs !== 1;
  if (isFile(schema)) return filePicker(attributes, several, several && Boolean(schema.oneOf));
  if (isFile(schema.additionalProperties)) return namedPickers(attributes);
  if (schema.enum && several) return checkboxes(schema.enum, attributes);
  if (schema.enum || schema.type === "boolean") return menu(schema, attributes);
  if (["string", "number", "integer"].includes(schema.type))
    return textBox(schema, several, attributes);
  return jsonBox(several, examples, attributes);
}

function checkboxes(values, attributes) {
  const boxes = values.map(() => element("input", { type: "checkbox" }));
  const labels = boxes.map((box, place) => element("label", {}, box, ` ${values[place]}`));
  const group = { class: "choices", role: "group", "aria-labelledby": `${attributes.id}-label` };
  const chosen = () => values.filter((_, place) => boxes[place].checked);
  return {
    node: element("div", group, labels),
    value: () => (chosen().length ? chosen() : undefined),
  };
}

function menu(schema, attributes) {
  const values = [...("default" in schema ? [] : [undefined]), ...(schema.enum ?? [true, false])];
  const text = (value) =>
    ({ undefined: "(not set)", true: "yes", false: "no" })[value] ?? String(value);
  const options = values.map((value) =>
    element("option", { selected: value === schema.default }, text(value)),
  );
  const node = element("select", attributes, options);
  return { node, value: () => values[node.selectedIndex] };
}

function jsonBox(several, examples, attributes) {
  const node = element("textarea", {
    rows: 2,
    placeholder: examples ? `JSON, such as ${JSON.stringify(examples[0])}` : "JSON",
    spellcheck: "false",
    ...attributes,
  });
  const qualified = (value) =>
    several ? [value].flat().map((each) => ({ value: each })) : { value };
  return { node, value: () => (node.value.trim() ? qualified(JSON.parse(node.value)) : undefined) };
}

function textBox(schema, several, attributes) {
  const numeric = schema.type !== "string";
  const placeholder = several ? "Several, with semicolons between" : schema.default;
  const node = element("input", {
    placeholder,
    inputmode: numeric && !several && "decimal",
    ...attributes,
  });

  function parsed(text) {
    if (!numeric) return text;
    // 0,5 can only be a half, but 1,000 may be one or a thousand.
    const number = /^-?[1-9]\d{0,2},\d{3}$/.test(text) ? NaN : Number(text.replace(",", "."));
    if (!Number.isFinite(number))
      throw new Error(`Write ${text} as a plain number, such as 1500.5.`);
    return number;
  }

  function value() {
    if (several && numeric && /\d,\d/.test(node.value) && !node.value.includes(";")) {
      throw new Error("Put semicolons between the numbers, as in 10; 20.");
    }
    const texts = (several ? node.value.split(/;|,\s/) : [node.value]).map((each) => each.trim());
    const values = texts.filter(Boolean).map(parsed);
    return several && values.length ? values : values[0];
  }

  return { node, value };
}
