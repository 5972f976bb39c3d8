// The wire's audio format: base64 of little-endian mono PCM16.

/** Samples a second, in both directions. */
export const SAMPLE_RATE = 24000;

/** The length of one microphone frame. */
export const FRAME_MS = 20;

/** @param {Float32Array} samples */
export function encodePcm(samples) {
  const view = new DataView(new ArrayBuffer(2 * samples.length));
  samples.forEach((sample, index) => {
    view.setInt16(2 * index, Math.round(32767 * Math.max(-1, Math.min(1, sample))), true);
  });
  return btoa(String.fromCharCode(...new Uint8Array(view.buffer)));
}

/** @returns {Float32Array} */
export function decodePcm(base64) {
  const bytes = atob(base64);
  const samples = new Float32Array(bytes.length >> 1);
  for (let index = 0; index < samples.length; index++) {
    const unsigned = bytes.charCodeAt(2 * index) | (bytes.charCodeAt(2 * index + 1) << 8);
    samples[index] = ((unsigned << 16) >> 16) / 32768;
  }
  return samples;
}

/** Loudness from 0 (-60 dBFS or less) to 1 (full scale). */
export function levelOf(samples) {
  const power = samples.reduce((sum, sample) => sum + sample * sample, 0) / samples.length;
  return Math.max(0, Math.min(1, 1 + Math.log10(power) / 6));
}
