import type { Neighbours, NumberArray, Reduction } from "../types.js";
import { reduceInto } from "./reduce.js";

/** Ordered messages between one rank and the others. A receive fills its target exactly. */
export interface Links {
  rank: number;
  size: number;
  send(to: number, data: ArrayBufferView): Promise<void>;
  receive(from: number, target: ArrayBufferView): Promise<void>;
}

/** Below this, the fewer steps of recursive doubling beat the fewer bytes of the ring. */
const RING_FROM_BYTES = 32_768;
const NOTHING = new Uint8Array(0);

const around = ({ rank, size }: Links, offset: number): number => (((rank + offset) % size) + size) % size;

function scratchLike(data: NumberArray, length: number): NumberArray {
  return new (data.constructor as new (length: number) => NumberArray)(length);
}

/** Both at once, or two ranks that send each other long messages would wait for ever. */
async function sendReceive(
  links: Links,
  to: number,
  data: ArrayBufferView,
  from: number,
  target: ArrayBufferView,
): Promise<void> {
  await Promise.all([links.send(to, data), links.receive(from, target)]);
}

/** Dissemination: after each round a rank has heard, at first or second hand, from twice as many. */
export async function barrier(links: Links): Promise<void> {
  for (let distance = 1; distance < links.size; distance *= 2) {
    await sendReceive(links, around(links, distance), NOTHING, around(links, -distance), NOTHING);
  }
}

/** With two ranks both neighbours are one, and this order keeps the two directions apart. */
export async function exchange(links: Links, { toLeft, toRight, fromLeft, fromRight }: Neighbours): Promise<void> {
  const [left, right] = [around(links, -1), around(links, 1)];
  await Promise.all([
    sendReceive(links, right, toRight, left, fromLeft),
    sendReceive(links, left, toLeft, right, fromRight),
  ]);
}

/** Passes blocks around the ring until every rank has all. Each starts with the block `held` places after its rank. */
async function circulate(links: Links, blocks: NumberArray[], held: number): Promise<void> {
  const block = (offset: number) => blocks[around(links, offset)] as NumberArray;
  for (let step = 0; step < links.size - 1; step++) {
    await sendReceive(links, around(links, 1), block(held - step), around(links, -1), block(held - step - 1));
  }
}

function split(data: NumberArray, counts: readonly number[]): NumberArray[] {
  let end = 0;
  return counts.map((count) => {
    end += count;
    return data.subarray(end - count, end);
  });
}

export async function allgatherv(
  links: Links,
  data: NumberArray,
  target: NumberArray,
  counts: readonly number[],
): Promise<void> {
  const blocks = split(target, counts);
  (blocks[links.rank] as Uint8Array).set(data as Uint8Array);
  await circulate(links, blocks, 0);
}

/** Each block is reduced on its way round the ring, and then handed to all. */
async function ringAllreduce(links: Links, data: NumberArray, op: Reduction): Promise<void> {
  const { size } = links;
  const counts = Array.from({ length: size }, (_, index) => Math.floor((data.length + index) / size));
  const blocks = split(data, counts);
  const block = (offset: number) => blocks[around(links, offset)] as NumberArray;
  const scratch = scratchLike(data, Math.ceil(data.length / size));
  for (let step = 0; step < size - 1; step++) {
    const own = block(-step - 1);
    const theirs = scratch.subarray(0, own.length);
    await sendReceive(links, around(links, 1), block(-step), around(links, -1), theirs);
    reduceInto(own, own, theirs, op);
  }
  await circulate(links, blocks, 1);
}

/** Ranks beyond the largest power of two hand their data to a partner, and get the result back from it. */
async function doublingAllreduce(links: Links, data: NumberArray, op: Reduction): Promise<void> {
  const { rank, size } = links;
  const core = 2 ** Math.floor(Math.log2(size));
  if (rank >= core) {
    await links.send(rank - core, data);
    await links.receive(rank - core, data);
    return;
  }
  const theirs = scratchLike(data, data.length);
  if (rank + core < size) {
    await links.receive(rank + core, theirs);
    reduceInto(data, data, theirs, op);
  }
  for (let bit = 1; bit < core; bit *= 2) {
    await sendReceive(links, rank ^ bit, data, rank ^ bit, theirs);
    // The lower rank's operand comes first on both, so that even a NaN has the same bits everywhere.
    if (rank & bit) reduceInto(data, theirs, data, op);
    else reduceInto(data, data, theirs, op);
  }
  if (rank + core < size) await links.send(rank + core, data);
}

export function allreduce(links: Links, data: NumberArray, op: Reduction): Promise<void> {
  return (data.byteLength < RING_FROM_BYTES ? doublingAllreduce : ringAllreduce)(links, data, op);
}
