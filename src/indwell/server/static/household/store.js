// The household, as the server keeps it.

import { request, requestJson } from "../common/api.js";

const PATH = "/api/household";

export const readHousehold = () => requestJson(PATH);
export const saveManners = (json) => requestJson(`${PATH}/manners`, { method: "PATCH", json });
export const rename = (id, name) => requestJson(`${PATH}/members/${id}`, { method: "PATCH", json: { name } });
export const forget = (id) => request(`${PATH}/members/${id}`, { method: "DELETE" });

/**
 * @param {{name: string, kind: string, camera?: string}} subject
 * @param {Blob} [body] A photograph, unless the subject names a camera.
 */
export const enrol = (subject, body) =>
  requestJson(`${PATH}/members?${new URLSearchParams(subject)}`, { method: "POST", body, patient: true });
