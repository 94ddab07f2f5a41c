// What the list of jobs and a job's own page both say of a job, and do to it.

import { dismiss } from "./api.js";
import { element, when } from "./dom.js";

const MOST_FILES = 4;

export function facts({ title, processTitle, created, files, owned, owner }) {
  const more = files.length - MOST_FILES;
  const named = files.slice(0, MOST_FILES).join(", ") + (more > 0 ? ` and ${more} more` : "");
  const date = when(created).replaceAll(" ", "\u00a0");
  const parts = [processTitle, date, named].filter((part) => !title.includes(part));
  return element(
    "p",
    { class: "quiet facts" },
    parts.join(" · "),
    !owned && [" ", element("span", { class: "badge" }, `Shared by ${owner ?? "the operator"}`)],
  );
}

/** True if the job was removed; false if the user thought better of it. */
export async function remove({ jobID, title }) {
  if (!confirm(`Remove “${title}” and its results for good?`)) return false;
  await dismiss(jobID).catch((error) => {
    throw new Error(`The job could not be removed. ${error.message}`);
  });
  return true;
}
