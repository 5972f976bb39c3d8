// What a body reports: its drawing, vital signs, latest still and events.

import { element, setText } from "../common/dom.js";
import { bindChecks } from "./checks.js";
import { createDrawing } from "./drawing.js";
import { kindOf } from "./kinds.js";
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

const degrees = (angle) => Number.isFinite(angle) && `${Math.round(angle)}°`;

function factsOf(body) {
  const { id, profile, connected, lan, state } = body;
  const vitals = connected && {
    Battery: state.battery_v && `${state.battery_v.toFixed(1)} V`,
    Signal: state.signal_dbm && `${state.signal_dbm} dBm`,
    Activity: state.activity && titled(state.activity),
    Firmware: state.firmware,
    Servos: state.servos,
    "Dropped messages": state.dropped_messages,
    "Head yaw": degrees(state.pose?.yaw),
    "Head pitch": degrees(state.pose?.pitch),
    Faces: "following" in state && (state.following ? "Followed" : "Ignored"),
    Daemon: state.daemon_version,
  };
  const fixed = { Kind: kindOf(body), Id: id, Profile: profile, Token: lan && "Network" };
  return Object.entries({ ...vitals, ...fixed }).filter(([, value]) => value);
}

function adviceOn({ kind, connected, stopped, virtual, visiting, actions, has_token: hasToken, state }) {
  if (state.fault) return state.fault;
  if (state.held_by) return `Another app, ${state.held_by}, has the robot. Indwell waits until it lets go.`;
  if (!connected) return hasToken || virtual || kind === "reachy" ? "Waiting for it to connect." : "It has no token, so it cannot connect.";
  if (state.calibrating) return "It takes no movements until you leave calibration.";
  if (state.setting_fault) return state.setting_fault;
  if (stopped && actions.length) return "It stays still until a person asks it to move.";
  return visiting ? "It has no token of its own, and is listed only while it is connected. Connect Reachy gives it a narrower one." : "";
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
  const showChecks = bindChecks(parts.checks);
  parts.figure.prepend(drawing.root);
  return (body) => {
    const { pose, face, doing, events: reported = [] } = body.state;
    const motion = doing ? (body.declarations.find(({ name }) => name === doing)?.risk ?? "stationary") : "none";
    if (body.kind === "ainekio") drawing.show({ pose, face, motion, connected: body.connected });
    setText(parts.name, body.name);
    light(parts.status, body);
    facts.show(factsOf(body));
    setText(parts.advice, adviceOn(body));
    parts.hearing.hidden = !body.takes_callers || !(body.has_token || body.presence);
    showChecks(body);
    showStill(parts, body);
    events.show(reported.toReversed());
    setText(parts.eventCount, String(reported.length));
  };
}
