// What has been filled in on each form. It lasts as long as the tab, and session.js clears it
// when its user's session ends.

const PREFIX = "draft:";

/** Drafts stay here too, with their uploads going on, while other pages are shown. */
const open = new Map();

/** A draft has `values` by input, and perhaps the `job` that was started from it. */
export function draftOf(key) {
  if (!open.has(key)) open.set(key, stored(key) ?? {});
  return open.get(key);
}

export function save(key) {
  const { starting, ...lasting } = draftOf(key);
  try {
    sessionStorage.setItem(PREFIX + key, JSON.stringify(lasting));
  } catch {
    // Storage is full or forbidden, so the draft lasts only until a reload.
  }
}

export function discard(key) {
  open.set(key, {});
  save(key);
}

function stored(key) {
  try {
    return JSON.parse(sessionStorage.getItem(PREFIX + key));
  } catch {
    return undefined;
  }
}
