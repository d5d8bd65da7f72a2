import { RdmaError } from "../rdma/index.js";

/** The period is prime, so that a block which lands in the wrong place shows. */
const PERIOD = 251;

export function fillPattern(target: Uint8Array, seed: number): Uint8Array {
  const period = Uint8Array.from({ length: PERIOD }, (_, index) => ((index + seed) % PERIOD) + 1);
  if (target.length > 0) Buffer.from(target.buffer, target.byteOffset, target.length).fill(period);
  return target;
}

export function expectPattern(received: Uint8Array, bytes: number, seed: number): void {
  if (Buffer.compare(received, fillPattern(new Uint8Array(bytes), seed)) === 0) return;
  throw new RdmaError("corrupt", `a message of ${bytes} bytes arrived changed`, { step: "receive" });
}
