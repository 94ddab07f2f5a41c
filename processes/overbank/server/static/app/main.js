// Shows the page that the address names.

import { settings } from "./api.js";
import { element, errorLine, fill, page } from "./dom.js";
import { homePage, processPage } from "./form.js";
import { jobPage } from "./job.js";
import { jobsPage } from "./lists.js";
import { toolsPage } from "./tools.js";

const PAGES = [
  [/^#\/processes\/([\w-]+)$/, processPage],
  [/^#\/processes$/, toolsPage],
  [/^#\/jobs(?:\/before\/([\d.]+))?$/, jobsPage],
  [/^#\/jobs\/([\w-]+)$/, jobPage],
  [/^/, homePage],
];
const main = document.getElementById("content");

async function show(event) {
  const hash = location.hash;
  const [pattern, make] = PAGES.find(([each]) => each.test(hash));
  const failed = (error) =>
    page(element("h1", {}, "This cannot be shown"), errorLine(error.message));
  const content = await make(hash.match(pattern)[1]).catch(failed);
  if (hash !== location.hash) return;
  fill(main, content);
  document.title = `${main.querySelector("h1").textContent} · ${settings.site}`;
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent =
      link.hash && link.hash.split("/")[1] === (hash.split("/")[1] ?? "") ? "page" : null;
  }
  if (event) main.focus({ preventScroll: true });
  scrollTo(0, 0);
}

document.querySelector(".skip").addEventListener("click", (event) => {
  event.preventDefault();
  main.focus();
});
addEventListener("hashchange", show);
show();
