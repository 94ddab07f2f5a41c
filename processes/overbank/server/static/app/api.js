// The server's public API.

export const settings = document.getElementById("content").dataset;
export const root = settings.url;

export class Problem extends Error {
  constructor({ detail, message, input }) {
    super(detail ?? message);
    this.input = input;
  }
}

export async function send(path, options = {}) {
  const response = await fetch(root + path, options);
  if (response.status === 401) return signIn().then(() => send(path, options));
  const body = await response
    .json()
    .catch(() => ({ detail: `The server answered ${response.status}.` }));
  if (!response.ok) throw new Problem(body);
  return { body, headers: response.headers };
}

export async function get(path, query = {}) {
  return (await send(`${path}?${new URLSearchParams({ f: "json", ...query })}`)).body;
}

export function execute(process, inputs, headers = {}) {
  const body = JSON.stringify({ inputs, response: "document" });
  headers = { "Content-Type": "application/json", ...headers };
  return send(`/processes/${process}/execution`, { method: "POST", headers, body });
}

export async function start(process, inputs) {
  return (await execute(process, inputs, { Prefer: "respond-async" })).body.jobID;
}

export const dismiss = (job) => send(`/jobs/${job}`, { method: "DELETE" });

/** A file with its sidecars. Only XMLHttpRequest reports an upload's progress. */
export function upload(files, progress, signal) {
  const request = new XMLHttpRequest();
  const form = new FormData();
  for (const file of files) form.append("file", file);
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    signal.addEventListener("abort", () => request.abort());
    request.responseType = "json";
    request.upload.onprogress = (event) => progress(event.loaded / event.total);
    request.onabort = () => reject(signal.reason);
    request.onerror = () =>
      reject(new Error("The upload failed. If the file has changed, choose it again."));
    request.onload = () => {
      if (request.status === 401) resolve(signIn().then(() => upload(files, progress, signal)));
      else if (request.status === 201) resolve(request.response.href);
      else
        reject(
          new Problem(request.response ?? { detail: `The server answered ${request.status}.` }),
        );
    };
    request.open("POST", `${root}/uploads?${new URLSearchParams({ name: files[0].name })}`);
    request.send(files.length > 1 ? form : files[0]);
  });
}

let signingIn;

function signIn() {
  const dialog = document.getElementById("sign-in");
  if (!dialog.open) dialog.showModal();
  return (signingIn ??= new Promise((resolve) => {
    dialog.querySelector("form").onsubmit = async (event) => {
      event.preventDefault();
      const headers = { Authorization: `Bearer ${dialog.querySelector("input").value.trim()}` };
      const response = await fetch(`${root}/session`, { method: "POST", headers }).catch(
        () => ({}),
      );
      dialog.querySelector(".error").textContent = response.ok
        ? ""
        : "That token is not known here.";
      if (!response.ok) return;
      event.target.reset();
      dialog.close();
      signingIn = undefined;
      resolve();
    };
  }));
}
