// Whose turn it is: follows the server's events, plays replies and cuts them short. No DOM here.

import { decodePcm } from "../audio/pcm.js";

const EMOTION_LINGERS_MS = 3000;
// A longer gap in the audio than this is shown as thinking.
const STALL_MS = 400;
// A shape waits about this long for the display's next frame.
const MOUTH_LEAD_MS = 10;

const cueAt = (cues, atMs) => cues.findLast((cue) => cue.at_ms <= atMs);

/** The state of the live turn. */
export class Turns {
  #send;
  #player;
  /** Replies that are still arriving or still playing, by item id, oldest first. */
  #replies = new Map();
  /** Responses not yet done, by id. */
  #responses = new Map();
  #userSpeaking = false;
  #holding = false;
  #expectingReply = false;
  /** The id of the event that offered the user's turn, until the server takes or refuses it. */
  #offer = null;
  #offerCount = 0;
  #heardAtMs = -Infinity;
  #emotion = { name: "neutral", untilMs: 0 };

  /**
   * @param {(type: string, fields?: object) => void} send
   * @param {import("../audio/player.js").Player} player
   */
  constructor(send, player) {
    this.#send = send;
    this.#player = player;
  }

  /** Takes every server event. */
  handle(event) {
    switch (event.type) {
      case "input_audio_buffer.speech_started":
        this.#silence();
        this.#userSpeaking = true;
        break;
      case "input_audio_buffer.speech_stopped":
        this.#userSpeaking = false;
        this.#expectingReply = true;
        break;
      case "input_audio_buffer.cleared":
        this.#userSpeaking = false;
        this.#expectingReply = false;
        break;
      case "conversation.item.input_audio_transcription.completed":
        if (!event.transcript.trim()) this.#expectingReply = false;
        break;
      case "conversation.item.added":
        if (this.#offer) this.#send("response.create");
        this.#offer = null;
        break;
      case "error":
        if (event.error.event_id === this.#offer) this.#offer = null;
        if (!this.#offer) this.#expectingReply = false;
        break;
      case "indwell.character":
      case "indwell.stopped":
        this.#silence();
        break;
      case "indwell.playback.pause":
      case "indwell.playback.resume":
        this.#player.paused = event.type.endsWith("pause");
        break;
      default:
        this.#handleResponse(event);
    }
  }

  /** Sends a typed message, and returns the event id that a refusal would name. */
  say(text) {
    this.interrupt();
    const item = { type: "message", role: "user", content: [{ type: "input_text", text }] };
    return this.#offerTurn("conversation.item.create", { item });
  }

  /** Begins a push-to-talk turn. */
  press() {
    this.interrupt();
    this.#send("input_audio_buffer.clear");
    this.#holding = true;
  }

  /** Ends a push-to-talk turn. */
  release() {
    if (!this.#holding) return;
    this.#holding = false;
    this.#offerTurn("input_audio_buffer.commit");
  }

  /** Abandons whatever the microphone has sent of an unfinished turn. */
  discardSpeech() {
    this.#holding = false;
    this.#userSpeaking = false;
    this.#send("input_audio_buffer.clear");
  }

  /** Stops the reply, and tells the server how much of it was heard. */
  interrupt() {
    if (this.#expectingReply || this.#isResponding()) this.#send("response.cancel");
    this.#silence();
  }

  /** Forgets everything, after the connection was lost. */
  reset() {
    this.#silence();
    this.#responses.clear();
    this.#userSpeaking = false;
    this.#holding = false;
  }

  /** What the face should show at this instant. */
  observe(nowMs) {
    let viseme = "rest";
    for (const [id, reply] of this.#replies) {
      const { atMs, playing, finished } = this.#player.heard(id);
      const name = cueAt(reply.emotions, atMs)?.emotion;
      if (name) this.#emotion = { name, untilMs: nowMs + EMOTION_LINGERS_MS };
      if (playing) {
        this.#heardAtMs = nowMs;
        viseme = cueAt(reply.visemes, atMs + MOUTH_LEAD_MS)?.viseme ?? "rest";
      }
      if (!finished || !reply.response.done) break;
      this.#player.drop(id);
      this.#replies.delete(id);
    }
    const state = this.#state(nowMs);
    return {
      state,
      viseme,
      emotion: nowMs < this.#emotion.untilMs ? this.#emotion.name : "neutral",
      loudness: state === "speaking" ? this.#player.loudness() : 0,
    };
  }

  #state(nowMs) {
    if (this.#userSpeaking || this.#holding) return "listening";
    if (this.#replies.size) {
      if (this.#player.paused) return "listening";
      return nowMs - this.#heardAtMs < STALL_MS ? "speaking" : "thinking";
    }
    return this.#expectingReply || this.#isResponding() ? "thinking" : "idle";
  }

  #isResponding() {
    return [...this.#responses.values()].some((response) => !response.silenced);
  }

  /** The reply is asked for only once the turn is taken, or a refused turn would be answered too. */
  #offerTurn(type, fields = {}) {
    this.#offer = `turn_${++this.#offerCount}`;
    this.#send(type, { ...fields, event_id: this.#offer });
    this.#expectingReply = true;
    return this.#offer;
  }

  #handleResponse(event) {
    switch (event.type) {
      case "response.created":
        this.#responses.set(event.response.id, { done: false, silenced: false, truncated: false });
        this.#expectingReply = false;
        break;
      case "response.output_audio.delta":
        this.#play(event);
        break;
      case "indwell.visemes":
        this.#replyFor(event)?.visemes.push(...event.visemes);
        break;
      case "indwell.emotion":
        this.#replyFor(event)?.emotions.push(event);
        break;
      case "response.done":
        this.#finish(event.response);
        break;
    }
  }

  /** The reply an event belongs to, or null once it has been cut short. */
  #replyFor({ response_id: responseId, item_id: id }) {
    const response = this.#responses.get(responseId);
    if (response && !response.silenced && !this.#replies.has(id)) {
      this.#replies.set(id, { response, visemes: [], emotions: [], hasAudio: false });
    }
    return this.#replies.get(id) ?? null;
  }

  #play(event) {
    const reply = this.#replyFor(event);
    const response = this.#responses.get(event.response_id);
    if (reply) {
      reply.hasAudio = true;
      this.#player.push(event.item_id, decodePcm(event.delta));
    } else if (response && !response.truncated) {
      // The first audio crossed our interruption on the wire, so none of it was heard.
      this.#truncate(event.item_id, response, 0);
    }
  }

  #finish({ id, status }) {
    const response = this.#responses.get(id);
    if (!response) return;
    if (status === "cancelled") this.#cut(response);
    if (!response.silenced) this.#expectingReply = false;
    response.done = true;
    this.#responses.delete(id);
  }

  #silence() {
    const playing = [...this.#replies.values()].map((reply) => reply.response);
    for (const response of [...playing, ...this.#responses.values()]) this.#cut(response);
    this.#player.paused = false;
    this.#expectingReply = false;
    this.#offer = null;
  }

  #cut(response) {
    response.silenced = true;
    for (const [id, reply] of this.#replies) {
      if (reply.response !== response) continue;
      const { playedMs, cutShort } = this.#player.drop(id);
      if (reply.hasAudio && (cutShort || !response.done)) this.#truncate(id, response, playedMs);
      this.#replies.delete(id);
      this.#heardAtMs = -Infinity;
      this.#emotion.untilMs = 0;
    }
    // A pause must not outlive the reply it was meant for.
    if (!this.#replies.size) this.#player.paused = false;
  }

  #truncate(id, response, playedMs) {
    response.truncated = true;
    this.#send("conversation.item.truncate", {
      item_id: id,
      content_index: 0,
      audio_end_ms: playedMs,
    });
  }
}
