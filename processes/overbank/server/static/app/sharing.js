// The box in which a job's owner shares it, sees who has it, and withdraws it.

import { get, put, root } from "./api.js";
import { element, errorLine, fill } from "./dom.js";

const EVERYONE = "*";

export function shareButton(status) {
  return element("button", { class: "small", onclick: () => openSharing(status) }, "Share");
}

function openSharing({ jobID, title, owner }) {
  const path = `/jobs/${jobID}/readers`;
  const list = element("ul", { class: "readers", "aria-label": "Who has it" });
  const error = errorLine();
  const name = element("input", { id: "colleague", autocapitalize: "none", required: true });
  const everyone = element(
    "button",
    { type: "button", class: "small plain", hidden: true, onclick: () => add(EVERYONE) },
    "Share with everyone on this server",
  );
  let changing = load();

  function show(readers) {
    const line = (reader) =>
      element(
        "li",
        {},
        element("span", {}, reader === EVERYONE ? "Everyone on this server" : reader),
        element("button", { class: "small plain", onclick: () => withdraw(reader) }, "Withdraw"),
      );
    const nobody = element("li", { class: "quiet" }, "Only you can see this job.");
    fill(list, readers.length ? readers.map(line) : nobody);
    everyone.hidden = readers.includes(EVERYONE);
  }

  async function load() {
    try {
      show((await get(path)).readers);
    } catch (problem) {
      const onclick = () => (fill(error), (changing = load()));
      const again = element("button", { type: "button", class: "small", onclick }, "Try again");
      fill(error, problem.message, " ", again);
    }
  }

  /** Changes take turns, and each starts from the server's list, which another tab may alter. */
  function change(edit) {
    return (changing = changing.then(async () => {
      fill(error);
      try {
        show((await put(path, { readers: edit((await get(path)).readers) })).readers);
        return true;
      } catch (problem) {
        const unknown = "No one here has that name. Your colleague sees theirs beside Sign out.";
        fill(error, problem.input === "readers" ? unknown : problem.message);
        return false;
      }
    }));
  }

  const add = (reader) => change((readers) => [...readers, reader]);
  const withdraw = (reader) => change((readers) => readers.filter((each) => each !== reader));

  async function onsubmit(event) {
    event.preventDefault();
    const typed = name.value;
    if (typed.trim() === owner) return fill(error, "That is your own name.");
    if ((await add(typed.trim())) && name.value === typed) name.value = "";
  }

  const dialog = element(
    "dialog",
    { class: "sharing", "aria-labelledby": "sharing-title", onclose: () => dialog.remove() },
    element("h2", { id: "sharing-title" }, `Share “${title}”`),
    element("p", { class: "quiet" }, "A colleague can see, download and use its results, but not remove them."),
    element(
      "form",
      { onsubmit },
      element("label", { for: "colleague" }, "A colleague's name on this server"),
      element("div", { class: "beside" }, name, element("button", { class: "primary" }, "Add")),
    ),
    error,
    everyone,
    element("h3", {}, "Who has it"),
    list,
    linkToCopy(`${root}/app#/jobs/${jobID}`),
    element("div", { class: "actions" }, element("button", { onclick: () => dialog.close() }, "Done")),
  );
  // It stays open if the job ends meanwhile, but not once the user has gone to another page.
  addEventListener("popstate", () => dialog.close(), { once: true });
  document.body.append(dialog);
  dialog.showModal();
}

function linkToCopy(address) {
  const link = element("input", { id: "job-link", readonly: true, value: address });
  const copy = element("button", { onclick }, "Copy");

  /** The clipboard needs HTTPS and leave. Without them, the link is selected for copying by hand. */
  async function onclick() {
    link.select();
    await navigator.clipboard?.writeText(address).then(
      () => fill(copy, "Copied"),
      () => {},
    );
  }

  return [
    element("label", { for: "job-link" }, "The link to send them"),
    element("div", { class: "beside" }, link, copy),
  ];
}
