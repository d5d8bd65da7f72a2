import { RdmaError } from "../errors.js";
import type { Completions, RemoteWindow, Wire } from "../protocol/wire.js";
import { C, COMPLETION_STATUSES } from "./constants.js";
import { type ContextVerbs, contextVerbs } from "./context-verbs.js";
import { koffi } from "./koffi.js";
import { offsetOf, type Pointer, read, sizeOf } from "./structs.js";

export interface Handles {
  context: Pointer;
  qp: Pointer;
  cq: Pointer;
  inlineBytes: number;
  memory: Uint8Array;
  localKey: number;
  window: RemoteWindow;
  close(): void;
}

/** A receive's `wr_id` is its slot, and these are the others'. */
const SEND_ID = -1;
const WRITE_ID = -2;
const POLL_BATCH = 16;

/** Indexes of 32-bit words in one block that holds a work request of each kind and the completions. */
function layOut() {
  const sge = 0;
  const send = sge + sizeOf("ibv_sge");
  const receive = send + sizeOf("ibv_send_wr");
  const bad = receive + sizeOf("ibv_recv_wr");
  const completions = bad + 8;
  const inSge = (member: "addr" | "length" | "lkey") => (sge + offsetOf("ibv_sge", member)) >> 2;
  const inSend = (member: Parameters<typeof offsetOf<"ibv_send_wr">>[1]) =>
    (send + offsetOf("ibv_send_wr", member)) >> 2;
  const inReceive = (member: "wr_id" | "sg_list" | "num_sge") => (receive + offsetOf("ibv_recv_wr", member)) >> 2;
  return {
    bytes: { sge, send, receive, bad, completions, total: completions + POLL_BATCH * sizeOf("ibv_wc") },
    address: inSge("addr"),
    length: inSge("length"),
    localKey: inSge("lkey"),
    sendId: inSend("wr_id"),
    sendList: inSend("sg_list"),
    sendCount: inSend("num_sge"),
    opcode: inSend("opcode"),
    flags: inSend("send_flags"),
    remoteAddress: inSend("remote_addr"),
    remoteKey: inSend("rkey"),
    receiveId: inReceive("wr_id"),
    receiveList: inReceive("sg_list"),
    receiveCount: inReceive("num_sge"),
    completion: completions >> 2,
    completionWords: sizeOf("ibv_wc") >> 2,
    completionId: offsetOf("ibv_wc", "wr_id") >> 2,
    status: offsetOf("ibv_wc", "status") >> 2,
    byteCount: offsetOf("ibv_wc", "byte_len") >> 2,
  };
}

/** The low and high words of an address. Sums of bigints would allocate on every post. */
const halves = (address: bigint): Uint32Array => new Uint32Array(BigUint64Array.of(address).buffer);

/** Only iWARP flushes a queue pair because its peer has left. Elsewhere a flush follows a fault on the rail. */
function completionError(status: number, context: Pointer): RdmaError {
  const [name, reason] = COMPLETION_STATUSES[status] ?? [`completion status ${status}`, "a work request failed"];
  const iwarp = read("ibv_device", read("ibv_context", context).device).transport_type === C.IBV_TRANSPORT_IWARP;
  return new RdmaError(iwarp && status === C.IBV_WC_WR_FLUSH_ERR ? "disconnected" : "completion", reason, {
    step: "send",
    status: name,
  });
}

let layout: ReturnType<typeof layOut> | undefined;

/** The data path. It rewrites the same work requests in place and passes only pointers, so it allocates nothing. */
export class WorkQueues implements Wire {
  readonly memory: Uint8Array;
  readonly window: RemoteWindow;
  readonly close: () => void;
  private readonly at: ReturnType<typeof layOut>;
  private readonly words: Int32Array;
  private readonly base: Uint32Array;
  private remote: Uint32Array = halves(0n);
  private readonly pointers: Record<"send" | "receive" | "bad" | "completions", Pointer>;
  private readonly verbs: ContextVerbs;

  constructor(private readonly handles: Handles) {
    ({ memory: this.memory, window: this.window, close: this.close } = handles);
    this.verbs = contextVerbs(handles.context);
    this.base = halves(koffi().address(handles.memory));

    layout ??= layOut();
    const at = layout;
    this.at = at;
    this.words = new Int32Array(new ArrayBuffer(at.bytes.total));
    const pointer = (part: keyof typeof at.bytes) => koffi().address(this.words) + BigInt(at.bytes[part]);
    this.pointers = {
      send: pointer("send"),
      receive: pointer("receive"),
      bad: pointer("bad"),
      completions: pointer("completions"),
    };
    this.words.set(halves(pointer("sge")), at.sendList);
    this.words.set(halves(pointer("sge")), at.receiveList);
    this.words[at.receiveCount] = 1;
    this.words[at.localKey] = handles.localKey;
  }

  aim({ address, key }: RemoteWindow): void {
    this.remote = halves(address);
    this.words[this.at.remoteKey] = key;
  }

  postSend(offset: number, bytes: number): number {
    const inline = bytes <= this.handles.inlineBytes ? C.IBV_SEND_INLINE : 0;
    return this.post(SEND_ID, C.IBV_WR_SEND, C.IBV_SEND_SIGNALED | inline, offset, bytes);
  }

  postWrite(offset: number, remoteOffset: number, bytes: number, signalled: boolean): number {
    this.setAddress(this.at.remoteAddress, this.remote, remoteOffset);
    return this.post(WRITE_ID, C.IBV_WR_RDMA_WRITE, signalled ? C.IBV_SEND_SIGNALED : 0, offset, bytes);
  }

  postReceive(slot: number, offset: number, bytes: number): number {
    const { words, at, pointers } = this;
    this.setAddress(at.address, this.base, offset);
    words[at.length] = bytes;
    words[at.receiveId] = slot;
    return this.verbs.post_recv(this.handles.qp, pointers.receive, pointers.bad);
  }

  poll(completions: Completions): void {
    const { words, at } = this;
    for (let count = POLL_BATCH; count === POLL_BATCH; ) {
      count = this.verbs.poll_cq(this.handles.cq, POLL_BATCH, this.pointers.completions);
      if (count < 0) completions.failed(new RdmaError("system", "ibv_poll_cq failed", { step: "receive" }));
      for (let index = 0, word = at.completion; index < count; index++, word += at.completionWords) {
        const status = words[word + at.status] as number;
        const id = words[word + at.completionId] as number;
        if (status !== 0) completions.failed(completionError(status, this.handles.context));
        else if (id === SEND_ID) completions.sent();
        else if (id === WRITE_ID) completions.written();
        else completions.received(id, words[word + at.byteCount] as number);
      }
    }
  }

  private post(id: number, opcode: number, flags: number, offset: number, bytes: number): number {
    const { words, at, pointers } = this;
    this.setAddress(at.address, this.base, offset);
    words[at.length] = bytes;
    // Some adapters read an entry of length 0 as 2 GiB.
    words[at.sendCount] = bytes > 0 ? 1 : 0;
    words[at.sendId] = id;
    words[at.opcode] = opcode;
    words[at.flags] = flags;
    return this.verbs.post_send(this.handles.qp, pointers.send, pointers.bad);
  }

  private setAddress(word: number, base: Uint32Array, offset: number): void {
    const low = (base[0] as number) + offset;
    this.words[word] = low;
    this.words[word + 1] = (base[1] as number) + (low > 0xffffffff ? 1 : 0);
  }
}
