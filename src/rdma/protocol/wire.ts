import type { RdmaError } from "../errors.js";

export interface RemoteWindow {
  address: bigint;
  key: number;
}

export interface Completions {
  sent(): void;
  written(): void;
  received(slot: number, bytes: number): void;
  failed(error: RdmaError): void;
}

/** A connected queue pair and its registered memory. Offsets count from the start of `memory`. */
export interface Wire {
  readonly memory: Uint8Array;
  /** What the peer needs to write here. */
  readonly window: RemoteWindow;
  /** Names the peer's window. */
  aim(remote: RemoteWindow): void;
  /** The three posts return 0 or an errno. */
  postSend(offset: number, bytes: number): number;
  postReceive(slot: number, offset: number, bytes: number): number;
  postWrite(offset: number, remoteOffset: number, bytes: number, signalled: boolean): number;
  /** Hands over every completion that is waiting. */
  poll(completions: Completions): void;
  close(): void;
}
