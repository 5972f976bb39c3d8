// Everything about one body.

import { fromTemplate } from "../common/dom.js";
import { bindActivity } from "./activity.js";
import { bindCalibration } from "./calibration.js";
import { bindControls } from "./controls.js";
import { showOnlyFor } from "./kinds.js";
import { bindLive } from "./live.js";
import { bindSettings } from "./settings.js";

/** @param {{owner: boolean}} caller */
export function createPanel({ id, kind, visiting }, { owner }) {
  const parts = fromTemplate("body-template");
  const views = [bindLive(parts), bindControls(parts, id)];
  if (owner && !visiting) views.push(bindSettings(parts.settings, id));
  if (owner && kind === "ainekio") views.push(bindCalibration(parts.calibration, id));
  showOnlyFor(parts.root, kind);
  parts.settings.hidden = visiting;
  const showActivity = bindActivity(parts);
  const update = ({ body, activity }) => {
    for (const show of views) show(body);
    showActivity(activity);
  };
  return { root: parts.root, update };
}
