const TIMEOUT_MS = 10_000;
export const NOT_ANSWERING = "Indwell is not answering. Check that it is still running.";

/** A failure with a message fit to show, and the server's code for it if there is one. */
export class ApiError extends Error {
  constructor({ message, code = null }, options) {
    super(message, options);
    this.code = code;
  }
}

/**
 * Calls the server, and leaves for the sign-in page if the cookie is no longer good.
 * @param {string} path
 * @param {{method?: string, json?: object, body?: Blob, patient?: boolean}} options A patient
 *   request has no deadline, for work that grows with the size of a file or of the memory.
 * @returns {Promise<Response>}
 * @throws {ApiError}
 */
export async function request(path, { method = "GET", json, body, patient = false } = {}) {
  const signal = patient ? null : AbortSignal.timeout(TIMEOUT_MS);
  const content = json ? { body: JSON.stringify(json), headers: { "Content-Type": "application/json" } } : { body };
  const response = await fetch(path, { method, signal, ...content }).catch((cause) => {
    throw new ApiError({ message: NOT_ANSWERING }, { cause });
  });
  if (response.ok) return response;
  if (response.status === 401) location.replace("/signin");
  const answer = await response.json().catch(() => null);
  throw new ApiError(answer?.error ?? { message: `The server answered with status ${response.status}.` });
}

/** Like `request`, for a JSON answer. */
export const requestJson = async (path, options) => (await request(path, options)).json();

/** Tells the answer to the latest request from those that it overtook. */
export class Latest {
  #count = 0;

  /** Call before a request. What it returns says whether that request is still the latest. */
  begin() {
    const count = ++this.#count;
    return () => count === this.#count;
  }
}
