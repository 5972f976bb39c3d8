const HALF_TAPS = 16;

/** A windowed-sinc low-pass, for an output that lies `fraction` past an input sample. */
function kernel(fraction, cutoff) {
  const taps = Float32Array.from({ length: 2 * HALF_TAPS }, (_, tap) => {
    const distance = Math.PI * (tap - HALF_TAPS + 1 - fraction);
    const sinc = distance === 0 ? 1 : Math.sin(cutoff * distance) / (cutoff * distance);
    return sinc * (1 + Math.cos(distance / HALF_TAPS));
  });
  const total = taps.reduce((sum, weight) => sum + weight);
  return taps.map((weight) => weight / total);
}

/**
 * Returns a function that converts consecutive frames of one stream to another length.
 * @param {number} inputLength
 * @param {number} outputLength
 * @returns {(frame: Float32Array) => Float32Array}
 */
export function frameResampler(inputLength, outputLength) {
  if (inputLength === outputLength) return (frame) => frame;
  const step = inputLength / outputLength;
  const cutoff = 0.9 * Math.min(1, 1 / step);
  const kernels = Array.from({ length: outputLength }, (_, n) => kernel((n * step) % 1, cutoff));
  const recent = new Float32Array(2 * HALF_TAPS + inputLength);
  return (frame) => {
    recent.copyWithin(0, inputLength);
    recent.set(frame, 2 * HALF_TAPS);
    return Float32Array.from(kernels, (taps, n) => {
      const first = Math.floor(n * step);
      return taps.reduce((sum, weight, tap) => sum + weight * recent[first + tap], 0);
    });
  };
}
