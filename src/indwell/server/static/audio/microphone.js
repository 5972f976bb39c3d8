// Opens the microphone as a stream of frames at the wire's rate.

import { FRAME_MS, SAMPLE_RATE } from "./pcm.js";
import { frameResampler } from "./resampler.js";

const CONSTRAINTS = { audio: { channelCount: 1, echoCancellation: true, noiseSuppression: true } };

const FAILURES = {
  NotAllowedError:
    "The microphone is blocked. Allow it in this site's settings, beside the address, then try again.",
  NotFoundError: "No microphone was found. Connect one and try again, or type instead.",
  NotReadableError: "The microphone would not start. Close other programs that use it, then try again.",
};

/** Says why the microphone did not open, and what to do about it. */
export function explainFailure(error) {
  return FAILURES[error.name] ?? `The microphone would not start: ${error.message}`;
}

/** Whether opening the microphone would succeed without a prompt. */
export async function isAlreadyAllowed() {
  try {
    return (await navigator.permissions.query({ name: "microphone" })).state === "granted";
  } catch {
    return false; // Some browsers cannot be asked.
  }
}

function sourceFor(stream, context) {
  try {
    return context.createMediaStreamSource(stream);
  } catch {
    // Firefox connects a microphone only to a context that runs at the device's own rate.
    return new AudioContext().createMediaStreamSource(stream);
  }
}

/**
 * @param {AudioContext} sharedContext Used where the browser allows, to save an audio thread.
 * @param {{onFrame: (frame: Float32Array) => void, onLost: () => void}} listener
 * @returns {Promise<() => void>} Closes the microphone.
 */
export async function openMicrophone(sharedContext, { onFrame, onLost }) {
  const stream = await navigator.mediaDevices.getUserMedia(CONSTRAINTS);
  const [track] = stream.getAudioTracks();
  try {
    const source = sourceFor(stream, sharedContext);
    const { context } = source;
    await context.audioWorklet.addModule(new URL("./capture-worklet.js", import.meta.url));
    const frameLength = Math.round((context.sampleRate * FRAME_MS) / 1000);
    const resample = frameResampler(frameLength, (SAMPLE_RATE * FRAME_MS) / 1000);
    const capture = new AudioWorkletNode(context, "capture", {
      numberOfOutputs: 0,
      channelCount: 1,
      channelCountMode: "explicit",
      processorOptions: { frameLength },
    });
    capture.port.onmessage = ({ data }) => onFrame(resample(data));
    source.connect(capture);
    track.onended = onLost;
    return () => {
      track.stop();
      source.disconnect();
      capture.port.onmessage = null;
      capture.port.postMessage("close");
      if (context !== sharedContext) context.close();
    };
  } catch (error) {
    track.stop();
    throw error;
  }
}
