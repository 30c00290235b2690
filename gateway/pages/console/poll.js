// Repeats a question to the server.

import { Problem } from "./api.js";

const RETRY_MS = 1000;

/** @param {number} ms */
export const sleep = (ms) => new Promise((wake) => setTimeout(wake, ms));

/**
 * Runs `step` with pauses between, until it gives false or `signal` aborts. A hidden tab rests.
 * @param {AbortSignal} signal
 * @param {number} pauseMs
 * @param {() => Promise<boolean | void>} step
 * @param {(problem: Problem) => boolean | void} [failed] It too may give false.
 */
export async function poll(signal, pauseMs, step, failed) {
  while (!signal.aborted) {
    try {
      if ((await step()) === false) return;
    } catch (error) {
      if (signal.aborted) return;
      if (!(error instanceof Problem)) throw error;
      if (failed?.(error) === false) return;
      await sleep(RETRY_MS);
    }
    await sleep(pauseMs);
    if (document.hidden)
      await new Promise((wake) =>
        document.addEventListener("visibilitychange", wake, { once: true }),
      );
  }
}
