// The operator's bench: one servo at a time.

import { bindAction } from "../common/actions.js";
import { element, fromTemplate, setText } from "../common/dom.js";
import { commandForm } from "./fields.js";
import { calibrate } from "./store.js";

const degrees = (title, value) => ({ type: "number", title, minimum: 0, maximum: 180, default: value });
// The wire allows far more than a hobby servo survives.
const pulse = (title) => ({ type: "integer", title, minimum: 500, maximum: 2500 });
const INVERT = { type: "boolean", title: "Inverted" };
const CHANNEL = { type: "integer", title: "Channel", minimum: -1, maximum: 11 };
const LEGS = ["Rear left", "Rear right", "Front left", "Front right"];

/** By the number of servos. Joints are in the order of their ids; a `whole` command names none. */
const BENCHES = {
  8: {
    joints: ["R1", "R2", "L1", "L2", "R4", "R3", "L3", "L4"],
    note: "This body cannot report its limits, so the fields start at the defaults. Changes last only once saved.",
    commands: [
      { label: "Move the servo", message: { t: "servo", ms: 400 }, properties: { deg: degrees("Angle (°)", 90) } },
      {
        label: "Set its limits",
        message: { t: "limits" },
        properties: { min: degrees("Lowest (°)", 0), center: degrees("Centre (°)", 90), max: degrees("Highest (°)", 180), invert: INVERT },
      },
      { label: "Save to the robot", message: { t: "cal_save" }, whole: true },
    ],
  },
  12: {
    joints: LEGS.flatMap((leg) => ["shoulder", "carrier", "crank"].map((part) => `${leg} ${part}`)),
    note: "Channel −1 leaves a joint unconnected. Changes last only once saved.",
    query: { t: "calibration", op: "get" },
    commands: [
      { label: "Move the servo", message: { t: "calibration", op: "move" }, properties: { pulse_us: pulse("Pulse (µs)") } },
      {
        label: "Set its home",
        message: { t: "calibration", op: "set" },
        properties: { channel: CHANNEL, home_us: pulse("Home (µs)"), invert: INVERT },
      },
      { label: "Move it home", message: { t: "calibration", op: "home" } },
      { label: "Save to the robot", message: { t: "calibration", op: "save" }, whole: true },
    ],
  },
};

class Bench {
  #parts;
  #bodyId;
  /** What is known of each joint's settings, by id. */
  #joints = new Map();

  constructor(parts, bodyId, { joints, note, query, commands }) {
    this.#parts = parts;
    this.#bodyId = bodyId;
    parts.joint.replaceChildren(...joints.map((name, id) => element("option", {}, `${id}: ${name}`)));
    parts.commands.replaceChildren(...commands.map((command) => this.#form(command)));
    setText(parts.note, note);
    if (query) this.#send(query).catch((error) => setText(parts.result, error.message));
  }

  /** Another servo must not inherit the numbers of the last. */
  showJoint() {
    const known = this.#joints.get(this.#parts.joint.selectedIndex) ?? {};
    for (const input of this.#parts.commands.querySelectorAll("input")) {
      // A servo that has not been driven yet reports a pulse of zero.
      const value = input.name === "pulse_us" ? known.pulse_us || known.home_us : known[input.name];
      if (input.type === "checkbox") input.checked = Boolean(value);
      else input.value = value ?? input.defaultValue;
    }
  }

  #form({ label, message, properties = {}, whole = false }) {
    const button = element("button", { class: "action" }, label);
    const { form, read } = commandForm({ properties, required: Object.keys(properties) }, button);
    return bindAction(form, "submit", async () => {
      const [id, values] = [this.#parts.joint.selectedIndex, read()];
      setText(this.#parts.result, "");
      await this.#send({ ...message, ...values, ...(!whole && { id }) });
      this.#joints.set(id, { ...this.#joints.get(id), ...values });
      setText(this.#parts.result, `${label}: the robot took it.`);
    });
  }

  async #send(message) {
    const { joints = [] } = await calibrate(this.#bodyId, message);
    for (const joint of joints) this.#joints.set(joint.id, joint);
    if (message.op === "get") this.showJoint();
  }
}

/** Returns the function that shows a body's calibration in `container`. */
export function bindCalibration(container, id) {
  const parts = fromTemplate("calibration-template");
  let bench = null;
  container.append(parts.root);
  parts.joint.addEventListener("change", () => bench.showJoint());
  bindAction(parts.toggle, "click", async () => {
    await calibrate(id, { t: "mode", name: bench ? "normal" : "calibrate" });
    setText(parts.result, "");
  });
  return ({ connected, state }) => {
    container.hidden = !BENCHES[state.servos];
    const open = connected && state.calibrating;
    bench = open ? (bench ?? new Bench(parts, id, BENCHES[state.servos])) : null;
    parts.bench.hidden = !open;
    parts.toggle.disabled = !connected;
    setText(parts.toggle, open ? "Leave calibration" : "Enter calibration");
  };
}
