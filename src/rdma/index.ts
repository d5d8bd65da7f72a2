import type { Duplex } from "node:stream";
import { RdmaError } from "./errors.js";
import type * as T from "./types.js";

export { RdmaError, type RdmaErrorCode, type Step } from "./errors.js";
export type * from "./types.js";

function missing(): never {
  throw new RdmaError("unavailable", "this build has no RDMA bindings", { step: "load" });
}

/** Every device that libibverbs sees. Throws `unavailable` without koffi or libibverbs. */
export const listDevices: () => T.Device[] = missing;
/** Listens by RDMA CM on the given addresses only. */
export const listen: (options: T.ListenOptions) => T.Listener = missing;
/** Connects to a listener by RDMA CM, on all rails at once. */
export const connect: (options: T.ConnectOptions) => Promise<T.Channel> = missing;
/** Connects chosen ports and GIDs without RDMA CM. Both sides call it. Not for iWARP. */
export const connectPorts: (options: T.ConnectPortsOptions) => Promise<T.Channel> = missing;
/** A control connection over a socket or any other stream. */
export const streamControl: (stream: Duplex) => T.Control = missing;
/** Connects every rank to every other by RDMA CM. */
export const joinGroup: (options: T.JoinOptions) => Promise<T.Group> = missing;
/** A group over channels made in any way: one to each other rank, in rank order, with a gap at `rank`. */
export const createGroup: (rank: number, channels: readonly (T.Channel | undefined)[]) => T.Group = missing;
