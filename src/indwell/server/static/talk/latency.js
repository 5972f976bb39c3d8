import { element } from "../common/dom.js";

const MEANINGS = {
  silence: "Waiting to be sure you had paused",
  hearing: "Turning your speech into text",
  judging: "Deciding whether you had finished",
  thinking: "Writing the first words",
  voice: "Turning them into speech",
  holding: "Holding the reply in case you went on",
};

/**
 * A stacked bar of where the time before a reply's first sound went.
 * @param {{total_ms: number, stages: {name: string, ms: number}[]}} report
 */
export function latencyBreakdown({ total_ms: totalMs, stages }) {
  const bar = element("div", { class: "latency-bar", "aria-hidden": "true" });
  const figures = element("ul");
  for (const { name, ms } of stages.filter((stage) => Math.round(stage.ms) > 0)) {
    const attributes = { "data-stage": name, title: MEANINGS[name] ?? name };
    const segment = element("span", attributes);
    segment.style.flexGrow = ms;
    bar.append(segment);
    figures.append(element("li", attributes, `${name} ${Math.round(ms)}`));
  }
  const total = element("b", { title: "Time to first sound" }, `${Math.round(totalMs)} ms`);
  const label = "Time to first sound, in milliseconds";
  return element("div", { class: "latency", role: "group", "aria-label": label }, total, bar, figures);
}
