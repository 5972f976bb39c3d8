// The walk-through for a Reachy or a satellite: which way, what to paste, and whether its sound arrives.

import { fromTemplate, setText } from "../common/dom.js";
import { showModal } from "../common/stop.js";
import { bindChecks, bindTroubles } from "./checks.js";
import { showSetup } from "./credentials.js";
import { showOnlyFor } from "./kinds.js";
import { addBody, removeBody, rotateToken } from "./store.js";
import { freeId } from "./words.js";

const NAMES = { "reachy-app": "Reachy", reachy: "Reachy", satellite: "Satellite" };
const DAEMONS = { here: "http://127.0.0.1:8000", network: "http://reachy-mini.local:8000" };

let current = null;
let polled = null;

class Connecting {
  #parts = fromTemplate("connecting-template");
  #fields = this.#parts.form.elements;
  #showChecks = bindChecks(this.#parts.checks);
  #showTroubles = bindTroubles(this.#parts.troubles);
  #bodies = [];
  #known;
  #id = null;

  /** @param {object} [known] A body that is there already, and needs only a new token. */
  constructor(known) {
    const { root, form, close, title, ways, naming, replacing, next } = this.#parts;
    this.#known = known;
    ways.hidden = ways.disabled = naming.hidden = naming.disabled = Boolean(known);
    replacing.hidden = !known?.has_token;
    if (known) {
      this.#fields.kind.value = known.kind;
      this.#fields.place.value = known.has_token ? (known.lan ? "network" : "here") : "";
      setText(title, `A new token for ${known.name}`);
      setText(next, "Issue a new token");
    }
    form.addEventListener("change", () => this.#follow());
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      if (this.#id) root.close();
      else if (!form.ariaBusy) this.#advance();
    });
    close.addEventListener("click", () => root.close());
    // The token leaves the page with it.
    root.addEventListener("close", () => {
      root.remove();
      if (current === this) current = null;
    });
    this.#follow();
    document.body.append(root);
    showModal(root);
    title.focus();
  }

  update(bodies, door) {
    const { port, daemon } = this.#parts;
    this.#bodies = bodies;
    setText(port, String(door.port));
    const body = bodies.find(({ id }) => id === this.#id);
    if (!body) return;
    daemon.dataset.health = body.connected ? "ready" : "starting";
    setText(daemon, body.connected ? "Its daemon answers" : (body.state.fault ?? "Waiting for its daemon"));
    this.#showChecks(body);
    // Once it is in, whatever is turned away is something else.
    this.#showTroubles(body.presence ? { refused: [] } : door);
  }

  #follow() {
    const { kind, place, name, url } = this.#fields;
    showOnlyFor(this.#parts.root, kind.value);
    name.placeholder = NAMES[kind.value];
    url.placeholder = DAEMONS[place.value || "here"];
  }

  /** A failure is shown in the dialog, which covers the page's own alert. */
  async #advance() {
    const { form, problem } = this.#parts;
    form.ariaBusy = "true";
    try {
      const lan = this.#fields.place.value === "network";
      this.#confirm(await (this.#known ? rotateToken(this.#known.id, { lan }) : this.#enrol(lan)));
    } catch (error) {
      problem.hidden = false;
      setText(problem, error.message);
      problem.scrollIntoView({ block: "nearest" });
    }
    form.ariaBusy = null;
  }

  async #enrol(lan) {
    const typed = (field) => this.#fields[field].value.trim() || this.#fields[field].placeholder;
    const [kind, name] = [this.#fields.kind.value, typed("name")];
    const body = await addBody({ kind, name, id: freeId(name, this.#bodies).id, ...(kind === "reachy" && { url: typed("url") }) });
    try {
      return await rotateToken(body.id, { lan });
    } catch (error) {
      await removeBody(body.id);
      throw error;
    }
  }

  #confirm(body) {
    const { choosing, confirming, setup, title, problem, close, next } = this.#parts;
    location.hash = this.#id = body.id;
    choosing.hidden = choosing.disabled = problem.hidden = close.hidden = true;
    confirming.hidden = false;
    showSetup(setup, body);
    this.#showChecks(body);
    setText(title, `Set up ${body.name}`);
    setText(next, "Done");
    title.focus();
  }
}

export function openConnecting(known) {
  current = new Connecting(known);
  current.update(...polled);
}

/** Takes each of the owner's polls. */
export function updateConnecting(bodies, door) {
  polled = [bodies, door];
  current?.update(bodies, door);
}
