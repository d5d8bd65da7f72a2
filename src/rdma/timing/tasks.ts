import type { Task } from "../engine.js";
import { RdmaError } from "../errors.js";
import { Stopwatch } from "../native/stopwatch.js";
import { Field, Kind, type Lane } from "../protocol/lane.js";

/** Round trips on one rail. Each carries its number, and the echo is compared with what was sent. */
export class PingPong implements Task {
  count = 0;
  private awaitingEcho = false;
  private readonly stopwatch: Stopwatch;

  constructor(
    private readonly lane: Lane,
    private readonly payload: Uint8Array,
    /** Gets each round trip's time. Its length is the number of round trips. */
    readonly samplesMs: Float64Array,
    durationMs: number,
  ) {
    this.stopwatch = new Stopwatch(durationMs);
  }

  advance(): boolean {
    const { lane, stopwatch, payload } = this;
    if (this.awaitingEcho) {
      if (lane.peek(Field.kind) !== Kind.ping) return false;
      if (!this.echoMatches())
        lane.failed(new RdmaError("corrupt", "an echo differs from its ping", { step: "ping-pong" }));
      if (lane.failure) return false;
      lane.consume();
      this.awaitingEcho = false;
      stopwatch.lap(this.samplesMs, this.count++);
      if (this.count === this.samplesMs.length || stopwatch.expired) return true;
    }
    if (lane.canSend) {
      this.awaitingEcho = true;
      lane.sendData(Kind.ping, payload, this.count);
    }
    return false;
  }

  /** Every byte of the first echo, and afterwards both ends, so that a long payload does not add to the time. */
  private echoMatches(): boolean {
    const { lane, payload } = this;
    if (lane.peek(Field.sequence) !== this.count || lane.peek(Field.bytes) !== payload.length) return false;
    const at = lane.incomingAt;
    const stride = this.count === 0 ? 1 : Math.max(1, payload.length - 1);
    for (let index = 0; index < payload.length; index += stride) {
      if (lane.memory[at + index] !== payload[index]) return false;
    }
    return true;
  }
}

/** Keeps every rail's queue full of writes, so that a faster rail carries more. */
export class WriteStream implements Task {
  readonly counts: number[];
  private total = 0;
  private readonly stopwatch: Stopwatch;

  constructor(
    private readonly lanes: readonly Lane[],
    private readonly bytes: number,
    private readonly iterations: number,
    durationMs: number,
  ) {
    this.counts = lanes.map(() => 0);
    this.stopwatch = new Stopwatch(durationMs);
  }

  advance(): boolean {
    const before = this.total;
    for (let posted = true; posted; ) {
      posted = false;
      for (let rail = 0; rail < this.lanes.length && this.total < this.iterations; rail++) {
        const lane = this.lanes[rail] as Lane;
        if (!lane.canWrite) continue;
        lane.write((this.counts[rail] as number) % lane.info.chunks, this.bytes);
        (this.counts[rail] as number)++;
        this.total++;
        posted = true;
      }
    }
    if (this.total > before) this.stopwatch.read();
    return this.total === this.iterations || this.stopwatch.expired;
  }
}

/** Ends a run on each rail. A stop travels behind the writes, so its echo shows that they have all been placed. */
export class Stop implements Task {
  private readonly states: ("unsent" | "sent" | "echoed")[];

  constructor(private readonly lanes: readonly Lane[]) {
    this.states = lanes.map(() => "unsent");
  }

  advance(): boolean {
    for (let rail = 0; rail < this.lanes.length; rail++) {
      const lane = this.lanes[rail] as Lane;
      if (this.states[rail] === "unsent" && lane.canSend) {
        lane.sendFrame(Kind.stop, 0);
        this.states[rail] = "sent";
      } else if (this.states[rail] === "sent" && lane.peek(Field.kind) === Kind.stop) {
        lane.consume();
        this.states[rail] = "echoed";
      }
    }
    return !this.states.includes("unsent") && !this.states.includes("sent");
  }
}

/** Sends back each ping, until every rail has had its stop. */
export class Echo implements Task {
  private stops = 0;

  constructor(private readonly lanes: readonly Lane[]) {}

  advance(): boolean {
    for (const lane of this.lanes) {
      const kind = lane.peek(Field.kind);
      if ((kind !== Kind.ping && kind !== Kind.stop) || !lane.canSend) continue;
      const bytes = lane.peek(Field.bytes);
      lane.memory.copyWithin(lane.outgoingAt, lane.incomingAt, lane.incomingAt + bytes);
      const sequence = lane.peek(Field.sequence);
      lane.consume();
      lane.sendFrame(kind, bytes, sequence);
      if (kind === Kind.stop) this.stops++;
    }
    return this.stops === this.lanes.length;
  }
}
