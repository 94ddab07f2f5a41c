// The list of past jobs.

import { dismiss, get, root } from "./api.js";
import { element, page, table, when, words } from "./dom.js";

export async function jobsPage(before) {
  const query = {
    limit: 30,
    status: "accepted,running,successful,failed",
    ...(before && { before }),
  };
  const { jobs, links } = await get("/jobs", query);
  const next = links.find((link) => link.rel === "next");
  const older = next && `#/jobs/before/${new URL(next.href).searchParams.get("before")}`;
  const none = element("p", {}, "None yet. ", element("a", { href: "#/" }, "Make a map"));
  return page(
    element("h1", {}, "Jobs"),
    jobs.length ? table(["Job", "Started", "Status", "Results", ""], jobs.map(row)) : none,
    older && element("p", {}, element("a", { href: older }, "Older jobs")),
  );
}

function row({ jobID, processID, status, created, finished }) {
  async function onclick() {
    if (!confirm(finished ? "Remove this job's results for good?" : "Cancel this job?")) return;
    await dismiss(jobID).catch((error) => alert(error.message));
    dispatchEvent(new Event("hashchange"));
  }
  return [
    element("a", { href: `#/jobs/${jobID}` }, words(processID)),
    when(created),
    element("span", { class: `badge ${status}` }, status),
    status === "successful" &&
      element("a", { href: `${root}/jobs/${jobID}/bundle` }, "Download all"),
    element("button", { class: "small", onclick }, finished ? "Remove" : "Cancel"),
  ];
}
