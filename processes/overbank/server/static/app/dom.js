// Building the page. Every string becomes a text node, so no one's text can become markup.

export function element(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value || value === 0) node.setAttribute(name, value === true ? "" : value);
  }
  fill(node, ...children);
  return node;
}

export function fill(node, ...children) {
  node.replaceChildren(...children.flat(2).filter((child) => child || child === 0));
}

export function table(headings, rows) {
  const row = (tag, cells) =>
    element(
      "tr",
      {},
      cells.map((cell) => element(tag, {}, cell)),
    );
  const body = element(
    "table",
    {},
    row("th", headings),
    rows.map((cells) => row("td", cells)),
  );
  return element("div", { class: "scrolls" }, body);
}

export const page = (...children) => element("div", { class: "page" }, ...children);

export const errorLine = (text = "") => element("p", { class: "error", role: "alert" }, text);

export const words = (name) => name[0].toUpperCase() + name.slice(1).replaceAll(/[_-]/g, " ");

/** Its content is made when it is first opened. */
export function folded(title, make, open = false) {
  const summary = element("summary", {}, title);
  const unfold = () => node.open && node.childElementCount < 2 && node.append(element("div", {}, make()));
  const node = element("details", { open, ontoggle: unfold }, summary);
  unfold();
  return node;
}

export const when = (time) =>
  new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });

/** Makes the page again from its address. */
export const redraw = () => dispatchEvent(new Event("hashchange"));

export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
