import { Stopwatch } from "./native/stopwatch.js";

export interface Spinning {
  /** Makes progress. Returns true if that settled a promise. */
  spin(): boolean;
}

/** How long timers and I/O may be kept waiting. */
const SLICE_MS = 10;
const SPINS_PER_CLOCK_READING = 64;

/** All that polls shares one loop. With a loop each, one channel's turn would show in the latency of the others. */
const spinning: Spinning[] = [];
let scheduled = false;
let slice: Stopwatch | undefined;

export function startSpinning(member: Spinning): void {
  if (!spinning.includes(member)) spinning.push(member);
  if (!scheduled) schedule();
}

export function stopSpinning(member: Spinning): void {
  const index = spinning.indexOf(member);
  if (index >= 0) spinning.splice(index, 1);
}

function sliceRemains(): boolean {
  slice?.read();
  return slice?.expired === false;
}

function schedule(): void {
  scheduled = true;
  // A tick that is queued from a microtask runs once all promises have continued, without a turn of the event loop.
  if (sliceRemains()) queueMicrotask(() => process.nextTick(run));
  else setImmediate(startSlice);
}

function startSlice(): void {
  slice ??= new Stopwatch();
  slice.restart(SLICE_MS);
  run();
}

function run(): void {
  while (spinning.length > 0 && !spinAll() && sliceRemains());
  scheduled = false;
  if (spinning.length > 0) schedule();
}

function spinAll(): boolean {
  let settled = false;
  for (let round = 0; round < SPINS_PER_CLOCK_READING && !settled; round++) {
    for (let index = 0; index < spinning.length; index++) {
      if ((spinning[index] as Spinning).spin()) settled = true;
    }
  }
  return settled;
}
