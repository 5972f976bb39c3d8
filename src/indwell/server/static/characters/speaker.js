// Plays one recording at a time, and knows the shape of the mouth that says it.

import { SAMPLE_RATE } from "../audio/pcm.js";
import { Player } from "../audio/player.js";
import { onStop } from "../common/stop.js";

/** The sound and mouth shapes of a test reply. */
export const speechOf = ({ audio, visemes }) => ({
  wav: audio && Uint8Array.from(atob(audio), (byte) => byte.charCodeAt(0)).buffer,
  visemes,
});

class Speaker {
  #context = null;
  #ready = null;
  #player = null;
  #clip = 0;
  #visemes = [];

  /**
   * Call it from a gesture, since browsers let sound start only then.
   * @param {() => Promise<{wav: ArrayBuffer | null, visemes?: object[]}>} obtain A stop meanwhile keeps it unplayed.
   */
  async play(obtain) {
    this.stop();
    const clip = this.#clip;
    this.#context ??= new AudioContext({ sampleRate: SAMPLE_RATE });
    this.#context.resume();
    const { wav, visemes = [] } = await obtain();
    if (!wav) return;
    this.#player = await (this.#ready ??= Player.create(this.#context));
    const sound = await this.#context.decodeAudioData(wav);
    if (clip !== this.#clip) return;
    this.#visemes = visemes;
    this.#player.push(clip, sound.getChannelData(0).slice());
  }

  stop() {
    this.#player?.drop(this.#clip);
    this.#clip++;
  }

  /** @returns {{viseme: string, loudness: number} | null} Null in silence. */
  mouth() {
    const { atMs, playing } = this.#player?.heard(this.#clip) ?? {};
    if (!playing) return null;
    const viseme = this.#visemes.findLast((cue) => cue.at_ms <= atMs)?.viseme ?? "rest";
    return { viseme, loudness: this.#player.loudness() };
  }
}

export const speaker = new Speaker();
onStop(() => speaker.stop());
