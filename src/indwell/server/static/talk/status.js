// The status strip: connection, state, tier, models and notices.

import { requestJson } from "../common/api.js";
import { byId, element, setText } from "../common/dom.js";

const POLL_MS = 5000;

function modelEntry({ role, name, device, state }) {
  const entry = element(
    "li",
    { class: "lamp", "data-health": state, title: `${role}: ${state}` },
    element("span", { class: "unseen" }, `${role}: `),
    `${name} `,
    element("small", {}, device),
  );
  entry.append(" ", element("em", { class: state === "ready" ? "unseen" : "" }, state));
  return entry;
}

/** Keeps #status current. */
export class StatusStrip {
  #connected = false;
  #ready = true;
  #shownReport = "";

  constructor() {
    setInterval(() => this.#poll(), POLL_MS);
    document.addEventListener("visibilitychange", () => this.#poll());
  }

  /** @param {boolean} connected */
  showConnection(connected) {
    this.#connected = connected;
    byId("status").dataset.connected = connected;
    this.#showHealth();
    this.#poll();
  }

  /** @param {string} state Of the live turn. */
  showState(state) {
    setText(byId("state"), state);
  }

  #showHealth() {
    const whenConnected = this.#ready ? ["ready", "Connected"] : ["starting", "Not ready yet"];
    const [health, label] = this.#connected ? whenConnected : ["unreachable", "Reconnecting…"];
    byId("connection").dataset.health = health;
    setText(byId("connection"), label);
  }

  async #poll() {
    if (document.hidden || !this.#connected) return;
    // A server that has gone away is reported by the socket.
    const report = await requestJson("/api/status").catch(() => null);
    if (!report || JSON.stringify(report) === this.#shownReport) return;
    this.#shownReport = JSON.stringify(report);
    this.#ready = report.ready;
    this.#showHealth();
    setText(byId("tier"), `${report.tier} tier`);
    setText(byId("version"), `Indwell ${report.version}`);
    byId("models").replaceChildren(...report.models.map(modelEntry));
    byId("notices").replaceChildren(...report.notices.map((notice) => element("li", {}, notice)));
  }
}
