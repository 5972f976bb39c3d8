// The walk-through for adding a physical robot.

import { fromTemplate, setText } from "../common/dom.js";
import { showModal } from "../common/stop.js";
import { showCredentials } from "./credentials.js";
import { networkChoice } from "./network.js";
import { addBody } from "./store.js";
import { freeId } from "./words.js";

const NETWORK_STEP = 1;
const UNFINDABLE = "Stock firmware cannot find Indwell unless it listens on the local network and is advertised. Go back to allow both.";
const PATIENCE = "This can take a minute. The robot and this computer must be on the same network. You can close this, and it will still connect.";

export class Pairing {
  #parts = fromTemplate("pairing-template");
  #steps = [...this.#parts.form.querySelectorAll("fieldset")];
  #network = networkChoice();
  #step = 0;
  #bodies = [];
  #id = null;
  #findable = false;

  async open() {
    const { root, form, network, back, close } = this.#parts;
    await this.#network.load();
    network.append(this.#network.root);
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      if (!form.ariaBusy) this.#advance();
    });
    back.addEventListener("click", () => this.#goTo(this.#step - 1));
    close.addEventListener("click", () => root.close());
    // The token leaves the page with it.
    root.addEventListener("close", () => root.remove());
    document.body.append(root);
    showModal(root);
    this.#goTo(0);
  }

  /** Takes every poll. */
  update(bodies) {
    this.#bodies = bodies;
    const body = bodies.find(({ id }) => id === this.#id);
    if (!body) return;
    const { arrival, advice } = this.#parts;
    arrival.dataset.health = body.connected ? "ready" : "starting";
    setText(arrival, body.connected ? `${body.name} is connected.` : `Waiting for ${body.name}…`);
    setText(advice, body.connected ? "" : this.#findable ? PATIENCE : UNFINDABLE);
  }

  /** A failure is shown in the dialog, which covers the page's own alert. */
  async #advance() {
    const { root, form, problem } = this.#parts;
    form.ariaBusy = "true";
    try {
      if (this.#step === NETWORK_STEP) await this.#enrol();
      if (this.#step === this.#steps.length - 1) root.close();
      else this.#goTo(this.#step + 1);
    } catch (error) {
      problem.hidden = false;
      setText(problem, error.message);
    }
    form.ariaBusy = null;
  }

  async #enrol() {
    this.#findable = (await this.#network.save()).advertise;
    if (this.#id) return;
    const name = this.#parts.name.value;
    const body = await addBody({ id: freeId(name, this.#bodies).id, name });
    showCredentials(this.#parts.credentials, body);
    location.hash = this.#id = body.id;
  }

  #goTo(step) {
    const { progress, title, name, problem, back, close, next } = this.#parts;
    this.#step = step;
    this.#steps.forEach((fields, index) => (fields.hidden = index !== step));
    setText(progress, `Add a physical robot · step ${step + 1} of ${this.#steps.length}`);
    setText(title, this.#steps[step].dataset.title);
    setText(next, step === this.#steps.length - 1 ? "Done" : "Next");
    problem.hidden = true;
    // Once the body exists, there is nothing to cancel and its name is settled.
    close.hidden = Boolean(this.#id);
    back.hidden = step === (this.#id ? NETWORK_STEP : 0);
    (step ? title : name).focus();
  }
}
