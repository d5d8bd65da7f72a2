import { type Place, RdmaError } from "./errors.js";
import type { WaitOptions } from "./types.js";

export const DEFAULT_TIMEOUT_MS = 30_000;
/** A timer of more than this fires at once. */
const MAX_TIMEOUT_MS = 2 ** 31 - 1;

/** Refuses a wait that is over before it starts, or that would have no deadline. */
export function checkWait({ timeoutMs, signal }: WaitOptions, place: Place): void {
  if (timeoutMs !== undefined && !(timeoutMs > 0 && Number.isFinite(timeoutMs))) {
    throw new RdmaError("usage", `timeoutMs must be a positive number, not ${timeoutMs}`, place);
  }
  if (signal?.aborted) throw new RdmaError("aborted", "aborted", place);
}

/** Calls `expire` at the deadline or on abort. Returns how to call that off. */
export function onExpiry(
  { timeoutMs = DEFAULT_TIMEOUT_MS, signal }: WaitOptions,
  expire: (code: "timeout" | "aborted", reason: string) => void,
): () => void {
  const abort = () => expire("aborted", "aborted");
  const timer = setTimeout(
    () => expire("timeout", `not done within ${Math.round(timeoutMs)} ms`),
    Math.min(timeoutMs, MAX_TIMEOUT_MS),
  );
  signal?.addEventListener("abort", abort);
  return () => {
    clearTimeout(timer);
    signal?.removeEventListener("abort", abort);
  };
}

/** One deadline over the many waits of a set-up. Whichever wait it interrupts gives the error its place. */
export class Deadline {
  readonly dispose: () => void;
  private readonly expired: Promise<(place: Place) => RdmaError>;
  private expire: (errorAt: (place: Place) => RdmaError) => void = () => {};

  constructor(options: WaitOptions) {
    this.expired = new Promise((resolve) => {
      this.expire = resolve;
    });
    this.dispose = onExpiry(options, (code, reason) => this.expire((place) => new RdmaError(code, reason, place)));
  }

  /** Ends all waits, present and future. */
  cancel(error: RdmaError): void {
    this.expire((place) => error.at(place));
  }

  race<T>(promise: Promise<T>, place: Place): Promise<T> {
    return new Promise((resolve, reject) => {
      this.expired.then((errorAt) => reject(errorAt(place)));
      promise.then(resolve, reject);
    });
  }
}
