// The server's API for bodies and their work.

import { request, requestJson } from "../common/api.js";

const WORK_SHOWN = 20;
const AUDIT_SHOWN = 100;

const bodyPath = (id) => `/api/bodies/${encodeURIComponent(id)}`;
const actionPath = (id) => `/api/actions/${encodeURIComponent(id)}`;
const workPath = (id) => `/api/work/${encodeURIComponent(id)}`;
const post = (path, json, options) => requestJson(path, { method: "POST", json, ...options });
const send = (method, path, json) => request(path, { method, json });

/** `randomUUID` is missing from a page that came over plain HTTP from another machine. */
const freshId = () => `page_${[...crypto.getRandomValues(new Uint32Array(4))].map((part) => part.toString(36)).join("")}`;

export const listBodies = () => requestJson("/api/bodies");
export const addBody = (body) => post("/api/bodies", { kind: "ainekio", ...body }, { patient: true });
export const changeBody = (id, changes) => send("PATCH", bodyPath(id), changes);
export const removeBody = (id) => send("DELETE", bodyPath(id));
export const rotateToken = (id, pairing) => post(`${bodyPath(id)}/token`, pairing);
export const revokeToken = (id) => send("DELETE", `${bodyPath(id)}/token`);
export const say = (id, text) => post(`${bodyPath(id)}/say`, { text }, { patient: true });
export const calibrate = (id, message) => post(`${bodyPath(id)}/calibration`, message);
export const stillUrl = (id, takenAt) => `${bodyPath(id)}/still?at=${takenAt}`;

export const act = (id, name, args) => post(`${bodyPath(id)}/actions`, { id: freshId(), name, args });
export const readAction = (id) => requestJson(actionPath(id));
export const renewAction = (id) => send("POST", `${actionPath(id)}/renew`);
export const releaseAction = (id) => send("POST", `${actionPath(id)}/release`);
export const listWork = (body) => requestJson(`/api/work?${new URLSearchParams({ limit: WORK_SHOWN, body })}`);
export const cancelWork = (id) => send("POST", `${workPath(id)}/cancel`);
export const resolveWork = (id, state) => send("POST", `${workPath(id)}/resolve`, { state });

export const listAudit = (body) => requestJson(`/api/audit?${new URLSearchParams({ limit: AUDIT_SHOWN, ...(body && { body }) })}`);
export const readNetwork = () => requestJson("/api/robot-network");
export const readPairing = () => requestJson("/api/pairing");
export const saveNetwork = (network) => send("PUT", "/api/robot-network", network);
export const testFalseMotion = () => post("/api/false-motion-test", undefined, { patient: true });
