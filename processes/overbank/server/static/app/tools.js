// The list of all tools, by group.

import { get } from "./api.js";
import { element, page } from "./dom.js";
import { grouped, searchBox } from "./groups.js";

export async function toolsPage() {
  const { processes } = await get("/processes");
  const byTitle = processes.toSorted((one, other) => one.title.localeCompare(other.title));
  const list = element("div", { class: "tools" }, grouped(byTitle).map(section));
  return page(element("h1", {}, "All tools"), searchBox("Search the tools", list), list);
}

function section([title, processes]) {
  const cards = element("ul", { class: "cards" }, processes.map(card));
  return element("section", { "data-group": true }, element("h2", {}, title), cards);
}

function card({ id, title, summary, description, group }) {
  return element(
    "li",
    { "data-words": [id, title, description, group.title].join(" ") },
    element("a", { href: `#/processes/${id}` }, title),
    summary !== `${title}.` && summary !== id && element("p", {}, summary),
  );
}
