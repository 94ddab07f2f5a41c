// A process's form: it uploads the files, runs the job, and puts any error beside its input.

import { get, root, start, upload } from "./api.js";
import { element, errorLine, fill, page } from "./dom.js";
import { field } from "./fields.js";
import { progressPanel } from "./progress.js";

export async function homePage() {
  const ids = (await get("/processes")).processes.map((process) => process.id);
  if (!ids.includes("study")) return location.replace("#/processes");
  const lead =
    "Give the height of the land and a record of where it has flooded. You get a map of the land " +
    "that is most like those places, a score that says how far to trust it, and a report to hand over.";
  return page(
    element("h1", {}, "Make a flood susceptibility map"),
    element("p", { class: "lead" }, lead),
    form(await get("/processes/study"), "Make the map", ids.includes("demo")),
  );
}

export async function processPage(id) {
  const process = await get(`/processes/${id}`);
  const reference = element("a", { href: `${root}/processes/${id}?f=html` }, "Inputs and outputs");
  return page(
    element("h1", {}, process.title),
    element("p", { class: "lead" }, process.description, " ", reference),
    form(process, "Run", false),
  );
}

function form(process, verb, withDemo) {
  const fields = Object.entries(process.inputs).map(([name, port]) => field(name, port));
  const [main, optional] = [true, false].map((wanted) =>
    fields.filter((each) => each.main === wanted).map((each) => each.node),
  );
  const error = errorLine();
  const progress = element("div");
  const demo = element(
    "button",
    { type: "button", onclick: () => run("demo", []) },
    "Try the demo",
  );
  const buttons = [element("button", { class: "primary" }, verb), ...(withDemo ? [demo] : [])];

  async function run(id, used) {
    const panel = progressPanel();
    for (const each of fields) each.showError();
    for (const button of buttons) button.disabled = true;
    fill(error);
    fill(progress, panel.node);
    panel.node.querySelector("button").focus();
    try {
      const job = await start(id, await values(used, panel));
      if (await panel.follow(job)) location.hash = `#/jobs/${job}`;
    } catch (problem) {
      for (const button of buttons) button.disabled = false;
      fill(progress);
      const culprit = fields.find((each) => each.name === problem.input?.match(/^\w+/)?.[0]);
      if (culprit) return culprit.showError(problem);
      fill(error, problem.name === "AbortError" ? "Cancelled." : problem.message);
      buttons[0].focus();
    }
  }

  function onsubmit(event) {
    event.preventDefault();
    run(process.id, fields);
  }

  const more = [
    element("summary", {}, "More options"),
    element("div", { class: "fields" }, optional),
  ];
  return element(
    "form",
    { onsubmit, novalidate: true },
    element("div", { class: "fields required" }, main),
    optional.length > 0 &&
      element("details", { open: !main.length || optional.length < 5 }, more),
    element(
      "div",
      { class: "actions" },
      buttons,
      withDemo && element("span", { class: "quiet" }, "Real land, with simulated floods"),
    ),
    error,
    progress,
  );
}

async function values(fields, panel) {
  const send = (files) =>
    upload(files, (done) => panel.show(`Uploading ${files[0].name}`, 100 * done), panel.signal);
  const inputs = {};
  for (const each of fields) inputs[each.name] = await each.value(send);
  panel.signal.throwIfAborted();
  return inputs;
}
