/** Cuts the microphone's signal into frames of a fixed length. */
class CaptureProcessor extends AudioWorkletProcessor {
  #frame;
  #filled = 0;
  #open = true;

  constructor({ processorOptions }) {
    super();
    this.#frame = new Float32Array(processorOptions.frameLength);
    this.port.onmessage = () => (this.#open = false);
  }

  process([[samples = []]]) {
    for (const sample of samples) {
      this.#frame[this.#filled++] = sample;
      if (this.#filled === this.#frame.length) {
        this.port.postMessage(this.#frame);
        this.#filled = 0;
      }
    }
    return this.#open;
  }
}

registerProcessor("capture", CaptureProcessor);
