// What the characters page asks of the server.

import { request, requestJson } from "../common/api.js";
import { element } from "../common/dom.js";

const packUrl = (address) => `/api/packs/${encodeURIComponent(address)}`;
const fileUrl = (address, path) => `${packUrl(address)}/files/${path.split("/").map(encodeURIComponent).join("/")}`;
const slowly = (method, content) => ({ method, patient: true, ...content });

/** A broken pack may share its id with another, but never its folder. */
export const addressOf = (pack) => (pack.valid ? pack.id : pack.folder);
export const editorLink = (address) => `#${encodeURIComponent(address)}`;
/** The path within its pack of a file that the server gave the URL of. */
export const pathOf = (url) => decodeURIComponent(url.match(/^\/api\/packs\/[^/]+\/files\/([^?]+)/)[1]);

export const isOwner = async () => (await requestJson("/api/robot-network")).owner;
export const listPacks = () => requestJson("/api/packs");
export const readPack = (address) => requestJson(packUrl(address));
export const usePack = (id) => request("/api/character", slowly("PUT", { json: { id } }));
export const createPack = (name) => requestJson("/api/packs", slowly("POST", { json: { name } }));
export const installPack = (url) => requestJson("/api/packs/install", slowly("POST", { json: { url } }));
export const importPack = (file) =>
  requestJson(`/api/packs/import?name=${encodeURIComponent(file.name)}`, slowly("POST", { body: file }));
export const updatePack = (address) => requestJson(`${packUrl(address)}/update`, slowly("POST"));
export const removePack = (address) => requestJson(packUrl(address), slowly("DELETE"));
export const changePack = (address, json) => requestJson(packUrl(address), slowly("PUT", { json }));
export const putFile = (address, path, body) => requestJson(fileUrl(address, path), slowly("PUT", { body }));
export const deleteFile = (address, path) => requestJson(fileUrl(address, path), slowly("DELETE"));
export const tryPack = (address, json) => requestJson(`${packUrl(address)}/try`, slowly("POST", { json }));

/** Fetched first, since a plain link would save a refusal as if it were the zip. */
export async function exportPack(address) {
  const href = URL.createObjectURL(await (await request(`${packUrl(address)}/export`, slowly("GET"))).blob());
  element("a", { href, download: `${address}.zip` }).click();
  URL.revokeObjectURL(href);
}

export const readVoices = () => requestJson("/api/voices");
export const downloadVoice = (json) => request("/api/voices/download", slowly("POST", { json }));
export const sampleVoice = async (json) => (await request("/api/voices/sample", slowly("POST", { json }))).arrayBuffer();
export const chooseVoice = (language, json) => request(`/api/voices/chosen/${language}`, slowly("PUT", { json }));
export const forgetVoice = (language) => request(`/api/voices/chosen/${language}`, slowly("DELETE"));
