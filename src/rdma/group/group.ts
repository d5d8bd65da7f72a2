import { bytesOf, MAX_TAG } from "../channel.js";
import { checkWait } from "../deadline.js";
import { type Place, RdmaError, requireInteger, type Step } from "../errors.js";
import type { Channel, Group, MessageOptions, Neighbours, NumberArray, Reduction, WaitOptions } from "../types.js";
import { allgatherv, allreduce, barrier, exchange, type Links } from "./collectives.js";
import { REDUCTIONS } from "./reduce.js";

/** With a tag of their own, collectives pass by messages that have not been received yet. */
const COLLECTIVE_TAG = MAX_TAG;

function requireLength(bytes: number, expectedBytes: number, place: Place): void {
  if (bytes === expectedBytes) return;
  throw new RdmaError("mismatch", `${bytes} bytes came where ${expectedBytes} were expected`, place);
}

function requireNumbers(array: NumberArray, place: Place): void {
  if (!ArrayBuffer.isView(array) || array instanceof DataView) {
    throw new RdmaError("usage", "data must be a typed array", place);
  }
}

class ChannelGroup implements Group {
  readonly size: number;
  private busy = false;
  private failure: RdmaError | undefined;

  constructor(
    readonly rank: number,
    private readonly channels: readonly (Channel | undefined)[],
  ) {
    this.size = Math.max(channels.length, rank + 1);
    const place: Place = { step: "connect" };
    requireInteger("rank", rank, 0, channels.length, place);
    for (let other = 0; other < this.size; other++) {
      if (!channels[other] !== (other === rank)) {
        throw new RdmaError("usage", `rank ${rank} needs a channel to each other rank, and none to itself`, place);
      }
    }
  }

  async send(to: number, data: ArrayBufferView, options: MessageOptions = {}): Promise<void> {
    await this.channelTo(to, options, "send").send(data, options);
  }

  async receive(from: number, target: ArrayBufferView, options: MessageOptions = {}): Promise<number> {
    return this.channelTo(from, options, "receive").receiveInto(target, options);
  }

  barrier(options: WaitOptions = {}): Promise<void> {
    return this.collective("barrier", options, barrier);
  }

  async exchange(buffers: Neighbours, options: WaitOptions = {}): Promise<void> {
    const place: Place = { step: "exchange" };
    const copy = (data: ArrayBufferView, target: ArrayBufferView) => {
      requireLength(data.byteLength, target.byteLength, place);
      bytesOf(target, place).set(bytesOf(data, place));
    };
    await this.collective("exchange", options, async (links) => {
      if (this.size > 1) return exchange(links, buffers);
      copy(buffers.toRight, buffers.fromLeft);
      copy(buffers.toLeft, buffers.fromRight);
    });
  }

  async allreduce(data: NumberArray, { op = "sum", ...options }: WaitOptions & { op?: Reduction } = {}): Promise<void> {
    const place: Place = { step: "allreduce" };
    requireNumbers(data, place);
    if (!REDUCTIONS.includes(op))
      throw new RdmaError("usage", `op must be one of ${REDUCTIONS.join(", ")}, not ${op}`, place);
    await this.collective("allreduce", options, (links) => allreduce(links, data, op));
  }

  async allgatherv<T extends NumberArray>(
    data: T,
    target: T,
    counts: readonly number[],
    options: WaitOptions = {},
  ): Promise<void> {
    const place: Place = { step: "allgatherv" };
    const usage = (reason: string) => new RdmaError("usage", reason, place);
    requireNumbers(data, place);
    requireNumbers(target, place);
    if (data[Symbol.toStringTag] !== target[Symbol.toStringTag]) throw usage("data and target differ in type");
    if (counts.length !== this.size) throw usage(`${counts.length} counts were given for ${this.size} ranks`);
    if (counts[this.rank] !== data.length)
      throw usage(`data has ${data.length} elements, but its count is ${counts[this.rank]}`);
    const total = counts.reduce(
      (sum, count) => sum + requireInteger("a count", count, 0, Number.MAX_SAFE_INTEGER, place),
      0,
    );
    if (total > target.length) throw usage(`target has ${target.length} elements, but the counts add up to ${total}`);
    await this.collective("allgatherv", options, (links) => allgatherv(links, data, target, counts));
  }

  async close(): Promise<void> {
    this.failure ??= new RdmaError("closed", "the group is closed", { step: "barrier" });
    await Promise.all(this.channels.map((channel) => channel?.close()));
  }

  private channelTo(other: number, { tag = 0 }: MessageOptions, step: Step): Channel {
    if (this.failure) throw this.failure.at({ step });
    requireInteger("tag", tag, 0, COLLECTIVE_TAG - 1, { step });
    const channel = this.channels[requireInteger("the other rank", other, 0, this.size - 1, { step })];
    if (!channel) throw new RdmaError("usage", `rank ${other} is this rank`, { step });
    return channel;
  }

  /** A collective that fails ends every channel, so that the other ranks fail too and do not wait for their deadlines. */
  private async collective(
    step: Step,
    options: WaitOptions,
    algorithm: (links: Links) => Promise<void>,
  ): Promise<void> {
    checkWait(options, { step });
    if (this.failure) throw this.failure.at({ step });
    if (this.busy) throw new RdmaError("usage", "another collective is still running", { step });
    this.busy = true;
    try {
      await algorithm(this.links(step, options));
    } catch (error) {
      for (const channel of this.channels) channel?.destroy();
      if (!(error instanceof RdmaError)) throw error;
      this.failure = error.at({ step });
      throw this.failure;
    } finally {
      this.busy = false;
    }
  }

  private links(step: Step, { timeoutMs, signal }: WaitOptions): Links {
    const endMs = timeoutMs && performance.now() + timeoutMs;
    const options = () => ({ tag: COLLECTIVE_TAG, signal, timeoutMs: endMs && Math.max(1, endMs - performance.now()) });
    const channel = (other: number) => this.channels[other] as Channel;
    return {
      rank: this.rank,
      size: this.size,
      send: (to, data) => channel(to).send(data, options()),
      async receive(from, target) {
        const bytes = await channel(from).receiveInto(target, options());
        requireLength(bytes, target.byteLength, { step, peer: channel(from).peer });
      },
    };
  }
}

/** A group over channels made in any way: one to each other rank, in rank order, with a gap at `rank`. */
export function createGroup(rank: number, channels: readonly (Channel | undefined)[]): Group {
  return new ChannelGroup(rank, channels);
}
