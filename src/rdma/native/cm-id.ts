import { isIP } from "node:net";
import type { Cleanup } from "../cleanup.js";
import { type Place, RdmaError } from "../errors.js";
import { C, CM_EVENTS } from "./constants.js";
import { check, created } from "./failure.js";
import { koffi } from "./koffi.js";
import { cm, libc } from "./libraries.js";
import { build, type Pointer, read, type Struct } from "./structs.js";
import { watch } from "./watch.js";

export interface CmEvent {
  type: (typeof CM_EVENTS)[number] | undefined;
  /** A negative errno, or InfiniBand's reason for a rejection. */
  status: number;
  /** In a connection request, the new connection's. */
  id: Pointer;
  /** InfiniBand pads it with zeros. */
  data: Buffer;
}

/** One event channel serves the whole process, for as long as any identifier exists. */
let events: { channel: Pointer; stop(): void } | undefined;
const identifiers = new Map<Pointer, CmId>();

function deliverEvents(): void {
  const slot = new BigUint64Array(1);
  while (events && cm().rdma_get_cm_event(events.channel, slot) === 0) {
    const pointer = slot[0] as Pointer;
    const { id, listen_id, event, status, conn } = read("rdma_cm_event", pointer);
    const type = CM_EVENTS[event];
    const bytes = conn.private_data_len ? koffi().decode(conn.private_data, "uint8_t", conn.private_data_len) : [];
    // rdma_destroy_id blocks until its events are acknowledged, and a handler may call it.
    cm().rdma_ack_cm_event(pointer);
    identifiers
      .get(type === "CONNECT_REQUEST" ? listen_id : id)
      ?.onEvent({ type, status, id, data: Buffer.from(bytes) });
  }
}

function eventChannel(place: Place): Pointer {
  if (!events) {
    const channel = created(cm().rdma_create_event_channel(), "cannot open RDMA CM", place);
    events = { channel, stop: watch(read("rdma_event_channel", channel).fd, deliverEvents) };
  }
  return events.channel;
}

function releaseEventChannel(): void {
  if (!events || identifiers.size > 0) return;
  events.stop();
  cm().rdma_destroy_event_channel(events.channel);
  events = undefined;
}

export function socketAddress(address: string, port: number, place: Place): Buffer {
  const version = isIP(address);
  if (!version) throw new RdmaError("usage", `${JSON.stringify(address)} is not an IP address`, place);
  const [host = "", zone] = address.split("%");
  const bytes = new Uint8Array(version === 4 ? 4 : 16);
  libc().inet_pton(version === 4 ? C.AF_INET : C.AF_INET6, host, bytes);
  if (version === 4) return build("sockaddr_in", { sin_family: C.AF_INET, sin_port: port, sin_addr: bytes });
  const sin6_scope_id = zone ? Number(zone) || libc().if_nametoindex(zone) : 0;
  return build("sockaddr_in6", { sin6_family: C.AF_INET6, sin6_port: port, sin6_addr: bytes, sin6_scope_id });
}

/** An RDMA CM identifier: a listener, or one end of a connection. */
export class CmId {
  onEvent = (_event: CmEvent): void => {};

  /** Takes over an identifier. Destroying it tells the peer, as does the death of the process. */
  constructor(
    readonly pointer: Pointer,
    cleanup: Cleanup,
  ) {
    identifiers.set(pointer, this);
    cleanup.add(() => {
      identifiers.delete(pointer);
      cm().rdma_destroy_id(pointer);
      releaseEventChannel();
    });
  }

  static create(cleanup: Cleanup, place: Place): CmId {
    const slot = new BigUint64Array(1);
    try {
      check(cm().rdma_create_id(eventChannel(place), slot, null, C.RDMA_PS_TCP), "rdma_create_id", place);
      return new CmId(slot[0] as Pointer, cleanup);
    } finally {
      releaseEventChannel();
    }
  }

  /** The device and port that the address resolved to. */
  binding(): { context: Pointer | null; port: number } {
    const { verbs, port_num } = read("rdma_cm_id", this.pointer);
    return { context: verbs, port: port_num };
  }

  /** What RDMA CM would set to bring a queue pair into `state`. */
  qpAttributes(state: number, place: Place): { attributes: Struct<"ibv_qp_attr">; mask: number } {
    const bytes = build("ibv_qp_attr", { qp_state: state });
    const mask = new Int32Array(1);
    check(cm().rdma_init_qp_attr(this.pointer, bytes, mask), "rdma_init_qp_attr", place);
    return { attributes: { ...read("ibv_qp_attr", bytes), qp_state: state }, mask: mask[0] as number };
  }

  open(verb: "rdma_connect" | "rdma_accept", qpNumber: number, data: Buffer, place: Place): void {
    const parameters = build("rdma_conn_param", {
      private_data: koffi().address(data),
      private_data_len: data.length,
      // Nothing here reads, but an iWARP adapter may open the connection with an empty RDMA read.
      responder_resources: 1,
      initiator_depth: 1,
      retry_count: 7,
      rnr_retry_count: 6,
      qp_num: qpNumber,
    });
    check(cm()[verb](this.pointer, parameters), verb, place);
  }
}
