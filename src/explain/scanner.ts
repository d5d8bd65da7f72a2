import { stripVTControlCharacters } from "node:util";
import { LIMITS } from "../model/limits.js";
import { type Automaton, ESCAPE, LINE_END } from "./automaton.js";

const NEWLINE = 0x0a;
const BEHIND_BYTES = 1024;
const AHEAD_BYTES = 4096;
const WINDOW_BYTES = 4 * LIMITS.logLineBytes;
const LONGEST_COLOUR_CODE = 24;

/** A line that holds a key. It is valid only until the handler returns. */
export interface Hit {
  number: number;
  keys: ReadonlySet<number>;
  text(): string;
  before(lines: number): string[];
  after(lines: number): string[];
}

/**
 * Finds the lines of one stream that hold a key, without decoding or splitting the others. It stays a little behind
 * its input, so that a hit can see the lines below it.
 */
export class Scanner implements Hit {
  number = 1;
  readonly keys = new Set<number>();
  private readonly window = Buffer.allocUnsafe(WINDOW_BYTES);
  private filled = 0;
  private position = 0;
  private lineStart = 0;
  private state = 0;

  constructor(
    private readonly automaton: Automaton,
    private readonly onHit: (hit: Hit) => void,
  ) {}

  /** The lines read so far. */
  get lines(): number {
    return this.position === 0 || this.window[this.position - 1] === NEWLINE ? this.number - 1 : this.number;
  }

  write(chunk: Uint8Array): void {
    for (let taken = 0; taken < chunk.length; ) {
      if (this.filled === WINDOW_BYTES) this.slide();
      const part = chunk.subarray(taken, taken + WINDOW_BYTES - this.filled);
      this.window.set(part, this.filled);
      this.filled += part.length;
      taken += part.length;
      this.scanTo(this.filled - AHEAD_BYTES);
    }
  }

  /** Catches up with the input, an unfinished last line included. */
  flush(): void {
    this.scanTo(this.filled);
    this.endLine(0);
  }

  text(): string {
    return this.decode(this.lineStart, this.position);
  }

  before(lines: number): string[] {
    const above = this.decode(Math.max(0, this.lineStart - BEHIND_BYTES), this.lineStart).split("\n");
    return above.slice(0, -1).slice(-lines);
  }

  after(lines: number): string[] {
    const rest = this.window.subarray(this.position, Math.min(this.filled, this.position + AHEAD_BYTES));
    const below: string[] = [];
    for (let start = rest.indexOf(NEWLINE) + 1; start > 0 && start < rest.length && below.length < lines; ) {
      const end = rest.indexOf(NEWLINE, start);
      below.push(this.decode(this.position + start, this.position + (end < 0 ? rest.length : end)));
      start = end + 1;
    }
    return below;
  }

  private decode(start: number, end: number): string {
    const text = this.window.toString("utf8", start, end).replace(/[\0\r\ufeff]+/g, "");
    return text.includes("\x1b") ? stripVTControlCharacters(text) : text;
  }

  private slide(): void {
    const dropped = this.lineStart - BEHIND_BYTES;
    this.window.copyWithin(0, dropped, this.filled);
    this.filled -= dropped;
    this.position -= dropped;
    this.lineStart -= dropped;
  }

  private scanTo(limit: number): void {
    while (this.position < limit) {
      const cut = this.lineStart + LIMITS.logLineBytes;
      const stop = this.position < cut ? this.advance(Math.min(limit, cut)) : undefined;
      if (stop === undefined) this.endLine(0);
      else if (stop === LINE_END) this.endLine(1);
      else if (stop === ESCAPE) this.skipColourCode();
      else if (stop < 0) this.enter(-stop);
    }
  }

  /** The inner loop. Stops on a byte that needs attention and returns its table entry, or 0 at the limit. */
  private advance(limit: number): number {
    const { window } = this;
    const { table, columnOf } = this.automaton;
    let { state, position } = this;
    let stop = 0;
    for (; position < limit; position++) {
      const next = table[state + (columnOf[window[position] as number] as number)] as number;
      if (next < 0) {
        stop = next;
        break;
      }
      state = next;
    }
    this.state = state;
    this.position = position;
    return stop;
  }

  private enter(state: number): void {
    for (const key of this.automaton.keysAt.get(state) ?? []) this.keys.add(key);
    this.state = state;
    this.position++;
  }

  private skipColourCode(): void {
    const limit = Math.min(this.filled, this.position + LONGEST_COLOUR_CODE);
    this.position++;
    if (this.position >= limit || this.window[this.position] !== 0x5b) return;
    do this.position++;
    while (this.position < limit && isBetween(this.window[this.position], 0x30, 0x3f));
    if (this.position < limit && isBetween(this.window[this.position], 0x40, 0x7e)) this.position++;
  }

  /** A carriage return also ends a line's text, so that a progress bar hides nothing, but only a newline counts. */
  private endLine(terminatorBytes: 0 | 1): void {
    if (this.keys.size > 0) {
      this.onHit(this);
      this.keys.clear();
    }
    if (terminatorBytes > 0 && this.window[this.position++] === NEWLINE) this.number++;
    this.lineStart = this.position;
    this.state = 0;
  }
}

function isBetween(byte: number | undefined, low: number, high: number): boolean {
  return byte !== undefined && byte >= low && byte <= high;
}
