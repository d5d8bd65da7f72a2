import { RdmaError } from "../rdma/index.js";

/** The period is prime, so that a block which lands in the wrong place shows. */
const PERIOD = 251;
/** Two periods, so that one can start anywhere. */
const PATTERN = Uint8Array.from({ length: 2 * PERIOD }, (_, index) => (index % PERIOD) + 1);

export function fillPattern(target: Uint8Array, seed: number): Uint8Array {
  const period = PATTERN.subarray(seed % PERIOD, (seed % PERIOD) + PERIOD);
  if (target.length > 0) Buffer.from(target.buffer, target.byteOffset, target.length).fill(period);
  return target;
}

export function expectPattern(received: Uint8Array, bytes: number, seed: number): void {
  if (Buffer.compare(received, fillPattern(new Uint8Array(bytes), seed)) === 0) return;
  throw new RdmaError("corrupt", `a message of ${bytes} bytes arrived changed`, { step: "receive" });
}
