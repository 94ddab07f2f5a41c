// The server tells its callers to add options to a file's path, after a #. A form has controls.

export const OPTION_TITLES = {
  layer: "Layer or sheet",
  band: "Band",
  column: "Column of values",
  x: "Column of x",
  y: "Column of y",
  crs: "Coordinate system",
  axes: "Order of axes",
  decimal: "Decimal mark",
  encoding: "Text encoding",
};

const SETTLING = /Settle it as in '[^#]*(#.*)'\./gs;
const ADDING = /\b([Aa])dd(ing)? (#.+?) to its path/gs;
const OPTION = new RegExp(`[#&](${Object.keys(OPTION_TITLES).join("|")})=([^&]*)`, "g");
const FIRST_WORD = /^(its?|the|this|these|there|an?|no|none|some|give|write|line|two|with)\b(?= )/;

/** The options that a message asks for, each with its example. `set` are those already given. */
export function optionsAskedFor(message, set = {}) {
  const fragments = [...message.matchAll(SETTLING), ...message.matchAll(ADDING)];
  return Object.fromEntries(fragments.flatMap((found) => pairs(found.at(-1), set)));
}

/** A message or a note, with its advice reworded for someone who has no path to add to. */
export function inBrowser(message, set = {}) {
  const settling = (_, fragment) =>
    `Set its ${listed(pairs(fragment, set))} in the file's options.`;
  return message.replace(SETTLING, settling).replace(ADDING, (_, initial, ing, fragment) => {
    const code = fragment.match(/^#crs=(\w+:\w+)$/)?.[1];
    const verb = (initial === "A" ? "Set" : "set") + (ing ? "ting" : "");
    return `${verb} its ${listed(pairs(fragment, {}))}${code ? ` to ${code}` : ""} in the file's options`;
  });
}

/** A cause follows its input's name. Without that it needs a capital, unless a name begins it. */
export function asSentence(cause) {
  const text = cause.replace(FIRST_WORD, (word) => word[0].toUpperCase() + word.slice(1));
  return /[.?]$/.test(text) ? text : `${text}.`;
}

function pairs(fragment, set) {
  const all = [...fragment.matchAll(OPTION)].map(([, name, example]) => [name, example]);
  const unset = all.filter(([name, example]) => set[name] !== example);
  return unset.length ? unset : all;
}

function listed(options) {
  const titles = new Set(options.map(([name]) => OPTION_TITLES[name].toLowerCase()));
  return new Intl.ListFormat("en-GB").format(titles);
}
