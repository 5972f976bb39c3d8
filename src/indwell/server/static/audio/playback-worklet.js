const FADE_STEP = 1 / (0.004 * sampleRate);

/**
 * Plays chunks of clips in order, from the first sample that arrives.
 *
 * Each time sound starts, stops or passes to another clip, it posts a mark
 * `{clip, offset, timeS, playing}`. Between marks the position follows from the audio clock.
 */
class PlaybackProcessor extends AudioWorkletProcessor {
  #queue = [];
  #paused = false;
  #gain = 1;
  #sounding = null;
  #offset = 0;

  constructor() {
    super();
    this.port.onmessage = ({ data }) => {
      if (data.type === "push") this.#queue.push({ ...data, next: 0, dropped: false });
      if (data.type === "pause") this.#paused = data.paused;
      if (data.type === "drop") this.#drop(data.clip);
    };
  }

  /** The chunk that is sounding stays just long enough to fade, which avoids a click. */
  #drop(clip) {
    const [first] = this.#queue;
    this.#queue = this.#queue.filter((chunk) => chunk.clip !== clip);
    if (first?.clip === clip && this.#sounding === clip) {
      first.dropped = true;
      this.#queue.unshift(first);
    }
  }

  #mark(clip, index) {
    if (clip === this.#sounding) return;
    const timeS = currentTime + index / sampleRate;
    const post = (id, offset, playing) => this.port.postMessage({ clip: id, offset, timeS, playing });
    if (this.#sounding !== null) post(this.#sounding, this.#offset, false);
    if (clip !== null) post(clip, this.#queue[0].offset + this.#queue[0].next, true);
    this.#sounding = clip;
  }

  process(_inputs, [[output]]) {
    for (let index = 0; index < output.length; index++) {
      const chunk = this.#queue[0];
      const change = this.#paused || chunk?.dropped ? -FADE_STEP : FADE_STEP;
      this.#gain = Math.max(0, Math.min(1, this.#gain + change));
      if (!chunk || this.#gain === 0) {
        if (chunk?.dropped) this.#queue.shift();
        this.#mark(null, index);
        output[index] = 0;
        continue;
      }
      this.#mark(chunk.clip, index);
      output[index] = this.#gain * chunk.samples[chunk.next++];
      this.#offset = chunk.offset + chunk.next;
      if (chunk.next === chunk.samples.length) this.#queue.shift();
    }
    return true;
  }
}

registerProcessor("playback", PlaybackProcessor);
