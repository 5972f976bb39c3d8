// What a body reports: its drawing, vital signs, latest still and events.

import { element, setText } from "../common/dom.js";
import { createDrawing } from "./drawing.js";
import { light } from "./roster.js";
import { Rows } from "../common/rows.js";
import { stillUrl } from "./store.js";
import { moment, titled } from "./words.js";

const EVENTS = {
  boot: "It started up",
  battery_warn: "The battery is low",
  battery_cutoff: "The battery ran out, and it shut down",
  brownout_recovered: "It recovered from a dip in power",
  servo_stall: "A servo stalled",
  idle_rest: "It lay down to rest",
  asset_missing: "It lacks a motion, face or sound that was asked for",
};

function factsOf({ id, profile, virtual, connected, state }) {
  const vitals = connected && {
    Battery: state.battery_v && `${state.battery_v.toFixed(1)} V`,
    Signal: state.signal_dbm && `${state.signal_dbm} dBm`,
    Activity: state.activity && titled(state.activity),
    Firmware: state.firmware,
    Servos: state.servos,
    "Dropped messages": state.dropped_messages,
  };
  return Object.entries({ ...vitals, Kind: virtual ? "Virtual" : "Physical", Id: id, Profile: profile }).filter(([, value]) => value);
}

function adviceOn({ connected, stopped, virtual, has_token: hasToken, state }) {
  if (!connected) return hasToken || virtual ? "Waiting for it to connect." : "It has no token, so it cannot connect.";
  if (state.calibrating) return "It takes no movements until you leave calibration.";
  return state.setting_fault ?? (stopped ? "It stays still until a person asks it to move." : "");
}

const factRow = ([name, value]) => ({ root: element("div", {}, element("dt", {}, name), element("dd", {}, String(value))) });

const eventRow = ({ name, time }) => ({
  root: element("li", { class: "row spread" }, EVENTS[name] ?? titled(name), element("time", {}, moment(time))),
});

function showStill(parts, { id, state }) {
  parts.camera.hidden = !state.still_at;
  const url = stillUrl(id, state.still_at);
  if (!state.still_at || parts.still.getAttribute("src") === url) return;
  parts.still.src = url;
  setText(parts.stillTime, `Latest still, from ${moment(state.still_at)}`);
}

/** Returns the function that shows a body in these parts of its panel. */
export function bindLive(parts) {
  const drawing = createDrawing();
  const facts = new Rows(parts.facts, factRow);
  const events = new Rows(parts.events, eventRow);
  parts.figure.prepend(drawing.root);
  return (body) => {
    const { pose, face, doing, events: reported = [] } = body.state;
    const motion = doing ? (body.declarations.find(({ name }) => name === doing)?.risk ?? "stationary") : "none";
    drawing.show({ pose, face, motion, connected: body.connected });
    setText(parts.name, body.name);
    light(parts.status, body);
    facts.show(factsOf(body));
    setText(parts.advice, adviceOn(body));
    showStill(parts, body);
    events.show(reported.toReversed());
    setText(parts.eventCount, String(reported.length));
  };
}
