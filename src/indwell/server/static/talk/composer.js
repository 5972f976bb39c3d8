import { byId } from "../common/dom.js";

/**
 * Wires up the text box. A message sent while offline stays in the box and goes on reconnecting.
 * One that the server refuses comes back to the box.
 * @param {import("./connection.js").Connection} connection
 * @param {(text: string) => string} say Returns the event id that a refusal would name.
 */
export function bindComposer(connection, say) {
  const form = byId("composer");
  const box = byId("message");
  let waiting = false;
  let sent = null;

  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const text = box.value.trim();
    waiting = Boolean(text) && !connection.isOpen;
    if (!text || waiting) return;
    sent = { text, eventId: say(text) };
    box.value = "";
  });
  box.addEventListener("input", () => (waiting = false));
  box.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    form.requestSubmit();
  });
  connection.addEventListener("open", () => waiting && form.requestSubmit());
  connection.addEventListener("message", ({ data: { error } }) => {
    if (sent && error?.event_id === sent.eventId) box.value ||= sent.text;
  });
}
