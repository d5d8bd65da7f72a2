import { type Place, RdmaError, requireInteger } from "../errors.js";
import type { Sizes } from "../types.js";

/** What one port of a device allows. */
export interface Limits {
  mtu: number;
  messageBytes: number;
  workRequests: number;
  completions: number;
}

export const HEADER_BYTES = 24;
/** Receives for frames that need no credit: one greeting, one farewell, and at most four that return credits. */
const SPARE_SLOTS = 8;
/** Signalled writes on their way on one rail. */
export const STREAM_DEPTH = 32;

const MTUS = [256, 512, 1024, 2048, 4096];

const RANGES: Record<keyof Sizes, { least: number; usual: number; most: number }> = {
  mtu: { least: 256, usual: 4096, most: 4096 },
  receiveBytes: { least: 256, usual: 4096, most: 1 << 20 },
  receiveDepth: { least: 1, usual: 16, most: 1024 },
  chunkBytes: { least: 256, usual: 65_536, most: 1 << 23 },
  chunks: { least: 1, usual: 8, most: 64 },
};

export const SIZE_NAMES = Object.keys(RANGES) as (keyof Sizes)[];

export function mapSizes(valueFor: (name: keyof Sizes, index: number) => number): Sizes {
  return Object.fromEntries(SIZE_NAMES.map((name, index) => [name, valueFor(name, index)])) as unknown as Sizes;
}

/** Fills in the defaults, and refuses what is out of range. */
export function wantedSizes(options: Partial<Sizes>, place: Place): Sizes {
  if (options.mtu !== undefined && !MTUS.includes(options.mtu)) {
    throw new RdmaError("usage", `mtu must be one of ${MTUS.join(", ")}, not ${options.mtu}`, place);
  }
  return mapSizes((name) => {
    const { least, usual, most } = RANGES[name];
    return requireInteger(name, options[name] ?? usual, least, most, place);
  });
}

export function agree(ours: Sizes, theirs: Sizes): Sizes {
  return mapSizes((name) => Math.min(ours[name], theirs[name]));
}

function slotCount({ receiveDepth }: Pick<Sizes, "receiveDepth">): number {
  return receiveDepth + SPARE_SLOTS;
}

/** Each send may have an unsignalled write before it, which holds its place in the queue until the send completes. */
export function queueDepths(sizes: Sizes): { send: number; receive: number } {
  const slots = slotCount(sizes);
  return { send: 2 * slots + STREAM_DEPTH, receive: slots };
}

export function withinLimits(sizes: Sizes, limits: Limits, place: Place): Sizes {
  const slots = Math.min((limits.workRequests - STREAM_DEPTH) / 2, (limits.completions - STREAM_DEPTH) / 3);
  const allowed = agree(sizes, {
    mtu: limits.mtu,
    receiveBytes: limits.messageBytes - HEADER_BYTES,
    receiveDepth: Math.floor(slots) - SPARE_SLOTS,
    chunkBytes: limits.messageBytes,
    chunks: sizes.chunks,
  });
  const short = SIZE_NAMES.find((name) => allowed[name] < RANGES[name].least);
  if (short) throw new RdmaError("unsupported", `the device's limits leave no room for ${short}`, place);
  return allowed;
}

/** Offsets into a rail's memory. The window comes last, and is the only part that the peer may write. */
export interface MemoryMap {
  slots: number;
  slotBytes: number;
  sendAt: number;
  receiveAt: number;
  stagingAt: number;
  windowAt: number;
  totalBytes: number;
}

const roundUp = (bytes: number, unit: number): number => Math.ceil(bytes / unit) * unit;

export function memoryMap(sizes: Sizes): MemoryMap {
  const slots = slotCount(sizes);
  const slotBytes = roundUp(HEADER_BYTES + sizes.receiveBytes, 64);
  const ringBytes = roundUp(sizes.chunks * sizes.chunkBytes, 4096);
  const stagingAt = roundUp(2 * slots * slotBytes, 4096);
  const windowAt = stagingAt + ringBytes;
  return {
    slots,
    slotBytes,
    sendAt: 0,
    receiveAt: slots * slotBytes,
    stagingAt,
    windowAt,
    totalBytes: windowAt + ringBytes,
  };
}

/** One less than the most, which Soft-RoCE takes to mean for ever (rxe_completer, Linux 6.12). */
export const RETRY_COUNT = 6;

/** The `timeout` of a queue pair, 4.096 µs times a power of two, with which all its tries last about `retryMs`. */
export function ackTimeoutCode(retryMs: number): number {
  return Math.min(31, Math.max(1, Math.round(Math.log2(retryMs / (RETRY_COUNT + 1) / 0.004096))));
}
