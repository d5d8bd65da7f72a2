import { constants } from "node:os";
import { readProc } from "./processes.js";

/** What Node changes about a process as it starts, and the job must get back. */
export interface CallerState {
  /** The soft limit, which Node raises. */
  openFiles?: string;
  /** Node resets these. */
  ignored: NodeJS.Signals[];
  /** Open descriptors past standard error, which Node would close for the job. */
  descriptors: number[];
}

/**
 * The `wireup` executable begins as sh (caller.sh), which notes this state before Node starts. Where Node was started
 * directly, the parent's limit is the nearest there is. Its ignored signals are not: an interactive shell ignores many.
 */
export function callerState(): CallerState {
  const parentLimit = /^Max open files +(\w+)/m.exec(readProc(`${process.ppid}/limits`))?.[1];
  const [openFiles = parentLimit, mask = "0", ...descriptors] = process.env.WIREUP_CALLER?.split(" ") ?? [];
  delete process.env.WIREUP_CALLER;
  const bits = BigInt(`0x${mask}`);
  const ignored = Object.entries(constants.signals).filter(([, number]) => (bits >> BigInt(number - 1)) & 1n);
  return { openFiles, ignored: ignored.map(([name]) => name as NodeJS.Signals), descriptors: descriptors.map(Number) };
}
