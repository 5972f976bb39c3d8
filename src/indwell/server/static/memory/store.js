// The memory's API. No DOM here.

import { ApiError, NOT_ANSWERING, request, requestJson } from "../common/api.js";

/**
 * @typedef {object} Memory
 * @property {string} key
 * @property {string} kind
 * @property {string} text
 * @property {?string} speaker
 * @property {?string} time
 * @property {?string} conversation For a note, the file it came from.
 * @property {string[]} sources Keys.
 */

/** The most that the server gives at once. */
export const MAX_RESULTS = 1000;

const pathOf = (key, collection = "memory") => `/api/${collection}/${encodeURIComponent(key)}`;
// A change may wait for an import, and giving up on it would leave its outcome unknown.
const change = (method, path, json) => requestJson(path, { method, json, patient: true });

/**
 * The best matches for `query`; without one, the latest first, but open tasks before those done.
 * @param {{query: string, kinds: string[]}} filter No kinds means all of them.
 * @returns {Promise<Memory[]>}
 */
export async function find({ query, kinds }, skip, count) {
  const search = (fields) => new URLSearchParams([...Object.entries(fields), ...kinds.map((kind) => ["kind", kind])]);
  if (query) {
    const k = Math.min(skip + count, MAX_RESULTS);
    return (await requestJson(`/api/memory/search?${search({ q: query, k })}`)).slice(skip);
  }
  if (!kinds.includes("task")) return requestJson(`/api/memory?${search({ k: count, skip })}`);
  const tasks = (await requestJson("/api/tasks?done_too=true")).reverse();
  return tasks.sort((a, b) => (a.kind === "done") - (b.kind === "done")).slice(skip, skip + count);
}

/** @returns {Promise<?Memory>} Null if it was forgotten, or never stored. */
export const read = (key) =>
  requestJson(pathOf(key)).catch((error) => (error.code === "not_found" ? null : Promise.reject(error)));

export const addFact = (text, pinned) => change("POST", "/api/memory", { text, pinned });
export const addTask = (text) => change("POST", "/api/tasks", { text });
export const edit = (key, changes) => change("PATCH", pathOf(key), changes);
export const tick = (key, done) => change("PATCH", pathOf(key, "tasks"), { done });
export const forget = (key) => request(pathOf(key), { method: "DELETE", patient: true });
export const forgetEverything = () => change("POST", "/api/memory/forget", { everything: true });
export const readProfile = () => requestJson("/api/profile");
export const saveProfile = (changes) => change("PATCH", "/api/profile", changes);

async function* jsonLines(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  // A broken stream ends like a short one: without a result.
  const next = () => reader.read().catch(() => ({ done: true }));
  let rest = "";
  for (let chunk = await next(); !chunk.done; chunk = await next()) {
    const lines = (rest + chunk.value).split("\n");
    rest = lines.pop();
    yield* lines.map((line) => JSON.parse(line));
  }
}

/**
 * @param {File} file
 * @param {(step: {stage: string, done: number, total: number}) => void} onProgress
 * @returns {Promise<{added: number, known: number, forgotten: number}>}
 */
export async function importFile(file, onProgress) {
  const path = `/api/memory/import?${new URLSearchParams({ name: file.name, progress: true })}`;
  for await (const step of jsonLines(await request(path, { method: "POST", body: file, patient: true }))) {
    if (step.error) throw new ApiError(step.error);
    if (!step.stage) return step;
    onProgress(step);
  }
  throw new ApiError({ message: NOT_ANSWERING });
}
