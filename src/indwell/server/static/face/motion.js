// How a face moves, as numbers. Nothing here knows how the face is drawn or reads a clock.

/**
 * @typedef {object} Cue What the character is doing now.
 * @property {"idle"|"listening"|"thinking"|"speaking"} state
 * @property {string} emotion
 * @property {string} expression The rig's name for the emotion.
 * @property {string} viseme
 * @property {number} loudness Of the character's own voice, 0 to 1.
 *
 * @typedef {object} Pose Directions are the viewer's: positive is right, down and clockwise.
 * @property {number} breath -1 to 1, like the next six, before the pack's motion gains.
 * @property {number} sway
 * @property {number} yaw
 * @property {number} pitch
 * @property {number} roll
 * @property {number} gazeX
 * @property {number} gazeY
 * @property {number} blink 0 is open, 1 is shut.
 * @property {number} emphasis 0 to 1, peaking on stressed syllables.
 * @property {number} voice 0 to 1, following the loudness of each syllable.
 * @property {number} repose 0 to 1: how free the mouth is to take an expression's own shape.
 * @property {number} stepS Since the pose before.
 * @property {string} expression The one being moved toward.
 * @property {Map<string, number>} states Weights that sum to one, like the next two.
 * @property {Map<string, number>} expressions
 * @property {Map<string, number>} visemes
 */

/** More would swing a face out of its frame. */
const bounded = (gain) => Math.min(Math.max(gain, 0), 3);
const BLINK_CLOSE_S = 0.07;
const BLINK_HOLD_S = 0.05;
const BLINK_OPEN_S = 0.12;
const BREATH_PERIOD_S = 4.2;
const MAX_STEP_S = 0.25;
// A fading smile would otherwise part the lips again just after an interruption.
const HUSH_S = 1.5;
const MOUTH_LAG_S = 0.028;

/** Where the head and eyes rest in each state, and how far glances stray from there. */
const ATTITUDES = {
  idle: { yaw: 0, pitch: 0, roll: 0, gazeX: 0, gazeY: 0, stray: 0.85 },
  listening: { yaw: 0, pitch: 0.25, roll: 0.8, gazeX: 0, gazeY: 0, stray: 0.1 },
  thinking: { yaw: 0.35, pitch: -0.6, roll: -0.55, gazeX: 0.8, gazeY: -0.9, stray: 0.2 },
  speaking: { yaw: 0, pitch: 0, roll: 0, gazeX: 0, gazeY: 0, stray: 0.35 },
};

/** Exponential approach, so the result does not depend on the frame rate. */
export function approach(value, target, stepS, lagS) {
  const next = target + (value - target) * Math.exp(-stepS / lagS);
  return Math.abs(next - target) < 0.002 ? target : next;
}

function crossfade(weights, chosen, stepS, lagS) {
  const next = new Map();
  for (const name of new Set([chosen, ...weights.keys()])) {
    const weight = approach(weights.get(name) ?? 0, name === chosen ? 1 : 0, stepS, lagS);
    if (weight > 0) next.set(name, weight);
  }
  return next;
}

const wave = (timeS, periodS) => Math.sin((2 * Math.PI * timeS) / periodS);

/** Turns a stream of cues into a stream of poses. */
export class Motion {
  #gains;
  #random;
  #timeS = 0;
  #blinkAtS = 1.5;
  #glance = { x: 0, y: 0, untilS: 2, state: "idle" };
  #voice = { syllable: 0, phrase: 0 };
  #aim = { yaw: 0, pitch: 0, roll: 0, gazeX: 0, gazeY: 0 };
  #states = new Map([["idle", 1]]);
  #expressions = new Map([["neutral", 1]]);
  #visemes = new Map([["rest", 1]]);
  #viseme = "rest";
  #repose = 1;
  #hushedUntilS = 0;

  /**
   * @param {{breath?: number, sway?: number}} gains The pack's motion settings.
   * @param {() => number} random Uniform in [0, 1); pass a seeded one to replay a motion.
   */
  constructor({ breath = 1, sway = 1 } = {}, random = Math.random) {
    this.#gains = { breath: bounded(breath), sway: bounded(sway) };
    this.#random = random;
  }

  /**
   * @param {number} timeS Any clock that does not run backwards.
   * @param {Cue} cue
   * @param {boolean} still Keep only movement that carries meaning: mouth, blinks and expression.
   * @returns {Pose}
   */
  step(timeS, cue, still = false) {
    const stepS = Math.min(timeS - this.#timeS, MAX_STEP_S);
    this.#timeS = timeS;
    this.#states = crossfade(this.#states, cue.state, stepS, 0.14);
    const relaxing = cue.emotion === "neutral";
    this.#expressions = crossfade(this.#expressions, cue.expression, stepS, relaxing ? 0.5 : 0.14);
    this.#speak(cue, stepS);
    this.#look(cue.state, stepS, still);

    const life = still ? 0 : 1;
    const sway = life * this.#gains.sway;
    const emphasis = life * this.#emphasis(cue.loudness, stepS);
    const assent = (this.#states.get("listening") ?? 0) * Math.max(0, wave(timeS, 1.7)) ** 3;
    const chatter = (this.#states.get("speaking") ?? 0) * wave(timeS, 2.9);
    return {
      breath: life * this.#gains.breath * wave(timeS, BREATH_PERIOD_S),
      // Unrelated periods keep the loop from being noticed.
      sway: sway * (0.65 * wave(timeS, 7.3) + 0.35 * wave(timeS, 11.9)),
      yaw: life * this.#aim.yaw + sway * 0.1 * wave(timeS, 9.1),
      pitch: life * (this.#aim.pitch + 0.4 * assent) + 0.6 * emphasis,
      roll: life * this.#aim.roll + sway * (0.14 * wave(timeS, 6.1) + 0.18 * chatter),
      gazeX: this.#aim.gazeX,
      gazeY: this.#aim.gazeY,
      blink: this.#blink(),
      emphasis,
      voice: cue.state === "speaking" ? life * this.#voice.syllable : 0,
      repose: this.#repose,
      stepS,
      expression: cue.expression,
      states: this.#states,
      expressions: this.#expressions,
      visemes: this.#visemes,
    };
  }

  #between(low, high) {
    return low + (high - low) * this.#random();
  }

  /** Speech is eased, but its end is not: an interrupted face must not seem to talk on. */
  #speak({ state, viseme, emotion }, stepS) {
    const speaking = state === "speaking";
    this.#visemes = speaking ? crossfade(this.#visemes, this.#viseme, stepS, MOUTH_LAG_S) : new Map([["rest", 1]]);
    // A new shape is two thirds formed in its first frame, so its timing does not depend on the frame rate.
    if (speaking && viseme !== this.#viseme) this.#visemes = crossfade(this.#visemes, viseme, MOUTH_LAG_S, MOUTH_LAG_S);
    this.#viseme = viseme;
    if (speaking) this.#hushedUntilS = this.#timeS + HUSH_S;
    const hushed = state === "listening" || (emotion === "neutral" && this.#timeS < this.#hushedUntilS);
    this.#repose = speaking || hushed ? approach(this.#repose, 0, stepS, 0.03) : approach(this.#repose, 1, stepS, 0.14);
  }

  /** The eyes jump and the head follows slowly, as a person's do. */
  #look(state, stepS, still) {
    if (state !== this.#glance.state || this.#timeS > this.#glance.untilS) {
      const away = state === this.#glance.state && this.#glance.x === 0;
      this.#glance = {
        x: away ? this.#between(-1, 1) : 0,
        y: away ? this.#between(-0.6, 0.4) : 0,
        untilS: this.#timeS + (away ? this.#between(0.6, 1.6) : this.#between(1.8, 4.5)),
        state,
      };
    }
    const attitude = ATTITUDES[state];
    const stray = still ? 0 : attitude.stray;
    const x = this.#glance.x * stray;
    const y = this.#glance.y * stray;
    const aim = this.#aim;
    aim.gazeX = approach(aim.gazeX, attitude.gazeX + x, stepS, 0.05);
    aim.gazeY = approach(aim.gazeY, attitude.gazeY + y, stepS, 0.05);
    aim.yaw = approach(aim.yaw, attitude.yaw + 0.7 * x, stepS, 0.35);
    aim.pitch = approach(aim.pitch, attitude.pitch + 0.5 * y, stepS, 0.3);
    aim.roll = approach(aim.roll, attitude.roll, stepS, 0.28);
  }

  /** A syllable is stressed when it is louder than the phrase around it. */
  #emphasis(loudness, stepS) {
    const voice = this.#voice;
    voice.syllable = approach(voice.syllable, loudness, stepS, 0.11);
    voice.phrase = approach(voice.phrase, loudness, stepS, 0.6);
    return Math.min(1, Math.max(0, 3 * (voice.syllable - voice.phrase)));
  }

  #blink() {
    const sinceS = this.#timeS - this.#blinkAtS;
    if (sinceS < BLINK_CLOSE_S) return Math.max(0, sinceS / BLINK_CLOSE_S);
    const opened = (sinceS - BLINK_CLOSE_S - BLINK_HOLD_S) / BLINK_OPEN_S;
    if (opened < 1) return Math.min(1, 1 - opened);
    const twice = this.#random() < 0.15;
    this.#blinkAtS = this.#timeS + (twice ? 0.08 : this.#between(2, 5.5));
    return 0;
  }
}
