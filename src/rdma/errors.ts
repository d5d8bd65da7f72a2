export type RdmaErrorCode =
  /** koffi, libibverbs or librdmacm cannot be loaded. */
  | "unavailable"
  /** No such device or port, or no RDMA device behind an address. */
  | "no-device"
  | "permission"
  /** The device has no reliable connections, or cannot connect in the way asked for. */
  | "unsupported"
  | "port-down"
  /** An address cannot be bound, or a GID index is empty. */
  | "address"
  | "memlock"
  /** Queue pairs, completion queues or file descriptors ran out. */
  | "resources"
  /** The peer's address or route did not resolve, or it never answered the request. */
  | "unreachable"
  /** The peer's host answered, but nothing listens there. */
  | "refused"
  | "token"
  /** The peers disagree on rails, link layer, protocol or a message's length. */
  | "mismatch"
  /** A work request failed; `status` says how. */
  | "completion"
  | "corrupt"
  /** The peer closed the channel or died. */
  | "disconnected"
  | "timeout"
  | "aborted"
  /** This side closed the channel. */
  | "closed"
  | "usage"
  /** Any other failure of a library call. */
  | "system";

export type Step =
  | "load"
  | "open"
  | "listen"
  | "accept"
  | "resolve-address"
  | "resolve-route"
  | "create-queues"
  | "register-memory"
  | "exchange-details"
  | "connect"
  | "handshake"
  | "send"
  | "receive"
  | "ping-pong"
  | "write-stream"
  | "respond"
  | "barrier"
  | "exchange"
  | "allreduce"
  | "allgatherv";

/** Where a failure happened, as far as is known. */
export interface Place {
  step: Step;
  peer?: string | undefined;
  rail?: string | undefined;
  /** A completion status (`IBV_WC_RETRY_EXC_ERR`), an RDMA CM event (`RDMA_CM_EVENT_REJECTED`) or an errno name. */
  status?: string | undefined;
  /** The fault is the peer's own, which it reported while connecting: its memlock limit, for one. */
  remote?: boolean | undefined;
}

/** Every failure of this library. Its message is one line: `send, peer node2, rail rxe0:1: reason (status)`. */
export class RdmaError extends Error implements Place {
  override readonly name = "RdmaError";
  readonly step: Step;
  readonly peer: string | undefined;
  readonly rail: string | undefined;
  readonly status: string | undefined;
  readonly remote: boolean;

  constructor(
    readonly code: RdmaErrorCode,
    /** The message without its place. */
    readonly reason: string,
    { step, peer, rail, status, remote = false }: Place,
  ) {
    const where = [step, peer && `peer ${peer}`, rail && `rail ${rail}`].filter(Boolean).join(", ");
    super(`${where}: ${reason}${status ? ` (${status})` : ""}`);
    this.step = step;
    this.peer = peer;
    this.rail = rail;
    this.status = status;
    this.remote = remote;
  }

  /** The same failure, seen from another place. */
  at(place: Partial<Place>): RdmaError {
    const { step, peer, rail, status, remote } = this;
    return new RdmaError(this.code, this.reason, { step, peer, rail, status, remote, ...place });
  }
}

export function requireInteger(name: string, value: number, least: number, most: number, place: Place): number {
  if (Number.isInteger(value) && value >= least && value <= most) return value;
  throw new RdmaError("usage", `${name} must be a whole number from ${least} to ${most}, not ${value}`, place);
}
