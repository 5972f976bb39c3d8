const TIMEOUT_MS = 10_000;

/**
 * Calls the server, and leaves for the sign-in page if the cookie is no longer good.
 * @returns {Promise<Response>}
 * @throws {Error} With a message fit to show.
 */
export async function request(path, method = "GET") {
  const response = await fetch(path, { method, signal: AbortSignal.timeout(TIMEOUT_MS) }).catch(
    (cause) => {
      throw new Error("Indwell is not answering. Check that it is still running.", { cause });
    },
  );
  if (response.ok) return response;
  if (response.status === 401) location.replace("/signin");
  const body = await response.json().catch(() => null);
  throw new Error(body?.error?.message ?? `The server answered with status ${response.status}.`);
}

/** Like `request`, for a JSON answer. */
export const getJson = async (path) => (await request(path)).json();
