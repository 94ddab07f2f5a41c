// A job's progress, step by step, with a button that cancels it.

import { Problem, dismiss, get } from "./api.js";
import { element, fill, words } from "./dom.js";

const STATES = { successful: "done", failed: "failed", dismissed: "cancelled" };

export function progressPanel() {
  const cancelling = new AbortController();
  const message = element("span", { role: "status" }, "Starting");
  const bar = element("progress", { max: 100, "aria-label": "Progress" });
  const left = element("p", { class: "quiet" });
  const steps = element("ol", { class: "steps" });
  const cancel = element("button", { type: "button", onclick: () => cancelling.abort() }, "Cancel");
  const node = element(
    "section",
    { class: "progress card" },
    element("header", {}, message, cancel),
    bar,
    left,
    steps,
  );

  function show(text, percent) {
    if (message.textContent !== text) message.textContent = text;
    bar.value = percent;
  }

  /** True once the job has succeeded; false if the user has left the page. Else it throws. */
  async function follow(job) {
    while (node.isConnected) {
      if (cancelling.signal.aborted) await dismiss(job);
      const status = await get(`/jobs/${job}`).catch(unlessRestarting);
      show(status?.message ?? "Waiting for the server", status?.progress ?? bar.value);
      fill(left, status?.secondsLeft !== undefined && timeLeft(status.secondsLeft));
      if (status) fill(steps, status.steps.map(stepLine));
      if (status?.status === "successful") return node.isConnected;
      if (status?.status === "dismissed") throw new DOMException("Cancelled.", "AbortError");
      if (status?.status === "failed") throw new Problem(status);
      await new Promise((resolve) => setTimeout(resolve, 300));
    }
    return false;
  }

  return { node, show, follow, signal: cancelling.signal };
}

function timeLeft(seconds) {
  const minutes = Math.round(seconds / 60);
  if (minutes < 2) return minutes ? "About a minute left" : "Under a minute left";
  return `About ${minutes < 120 ? `${minutes} minutes` : `${Math.round(minutes / 60)} hours`} left`;
}

function stepLine({ processID, depth, status, progress, reused }) {
  const state = reused ? "reused" : (STATES[status] ?? `${progress}%`);
  const parts = [element("span", {}, words(processID)), element("span", { class: "quiet" }, state)];
  return element("li", { class: status, style: `--depth: ${depth}` }, parts);
}

/** A job outlives a restart of its server, so go on asking. */
function unlessRestarting(error) {
  if (error.message.startsWith("There is no job")) throw error;
}
