import { promisify } from "node:util";
import type { Cleanup } from "../cleanup.js";
import type { Place } from "../errors.js";
import { memoryMap, queueDepths } from "../protocol/sizes.js";
import type { Wire } from "../protocol/wire.js";
import type { Sizes } from "../types.js";
import { C } from "./constants.js";
import { contextVerbs } from "./context-verbs.js";
import { blameMemlock, check, created } from "./failure.js";
import { koffi } from "./koffi.js";
import { verbs } from "./libraries.js";
import { build, type Fields, type Pointer, read, type Struct } from "./structs.js";
import { watch } from "./watch.js";
import { WorkQueues } from "./work-queues.js";

export type QpAttributes = Fields<Struct<"ibv_qp_attr">>;

const INLINE_BYTES = 64;
const PAGE_BYTES = 4096;
/** Adapters pin their queues too. Those are small, so only a limit below this can be why one was refused. */
const LOW_MEMLOCK_BYTES = 1 << 20;

/** Keeps what a worker thread is reading from the garbage collector. */
const lent = new Set<Buffer>();

/** One reliable queue pair with a protection domain of its own, so that its memory key is of use to no other peer. */
export class QueuePair {
  readonly number: number;
  /** Called when a completion may be waiting. */
  onCompletion = (): void => {};
  private readonly pd: Pointer;
  private readonly cq: Pointer;
  private readonly qp: Pointer;
  private inlineBytes = INLINE_BYTES;
  /** Holding the memory here keeps it from the garbage collector for as long as the adapter may use it. */
  private readonly regions: { mr: Pointer; memory: Uint8Array }[] = [];

  constructor(
    private readonly context: Pointer,
    sizes: Sizes,
    private readonly cleanup: Cleanup,
    private readonly where: Omit<Place, "step">,
  ) {
    const place: Place = { ...where, step: "create-queues" };
    const depths = queueDepths(sizes);
    try {
      this.pd = created(verbs().ibv_alloc_pd(context), "ibv_alloc_pd", place);
      cleanup.add(() => {
        for (const { mr } of this.regions) verbs().ibv_dereg_mr(mr);
        verbs().ibv_dealloc_pd(this.pd);
      });
      this.cq = this.createCompletionQueue(depths.send + depths.receive, place);
      this.qp = created(this.create(depths) ?? this.createWithoutInline(depths), "ibv_create_qp", place);
      cleanup.add(() => verbs().ibv_destroy_qp(this.qp));
    } catch (error) {
      throw blameMemlock(error, memoryMap(sizes).totalBytes, LOW_MEMLOCK_BYTES);
    }
    this.number = read("ibv_qp", this.qp).qp_num;
  }

  modify(attributes: QpAttributes, mask: number): void {
    this.checkModified(verbs().ibv_modify_qp(this.qp, build("ibv_qp_attr", attributes), mask));
  }

  /** For the step to RTR, in which the kernel waits up to a second for the MAC address of a RoCE peer. */
  async modifyOnWorker(attributes: QpAttributes, mask: number): Promise<void> {
    const modify = promisify<Pointer, Buffer, number, number>(verbs().ibv_modify_qp.async);
    const bytes = build("ibv_qp_attr", attributes);
    lent.add(bytes);
    this.checkModified(await modify(this.qp, bytes, mask).finally(() => lent.delete(bytes)));
  }

  /** Registers dedicated memory for the sizes that the peers agreed on. */
  wire(sizes: Sizes): Wire {
    const { totalBytes, windowAt } = memoryMap(sizes);
    const buffer = new ArrayBuffer(totalBytes + PAGE_BYTES);
    const misalignment = Number(koffi().address(buffer) % BigInt(PAGE_BYTES));
    const memory = new Uint8Array(buffer, PAGE_BYTES - misalignment, totalBytes);
    try {
      const local = this.register(memory.subarray(0, windowAt), C.IBV_ACCESS_LOCAL_WRITE);
      const remote = this.register(memory.subarray(windowAt), C.IBV_ACCESS_LOCAL_WRITE | C.IBV_ACCESS_REMOTE_WRITE);
      const { context, qp, cq, inlineBytes } = this;
      const window = { address: remote.addr, key: remote.rkey };
      return new WorkQueues({
        context,
        qp,
        cq,
        inlineBytes,
        memory,
        localKey: local.lkey,
        window,
        close: this.cleanup.run,
      });
    } catch (error) {
      throw blameMemlock(error, totalBytes, Number.MAX_SAFE_INTEGER);
    }
  }

  private checkModified(result: number): void {
    check(result, "ibv_modify_qp", { ...this.where, step: "connect" });
  }

  private register(memory: Uint8Array, access: number): Struct<"ibv_mr"> {
    const result = verbs().ibv_reg_mr(this.pd, memory, memory.length, access);
    const mr = created(result, "ibv_reg_mr", { ...this.where, step: "register-memory" });
    this.regions.push({ mr, memory });
    return read("ibv_mr", mr);
  }

  private createCompletionQueue(entries: number, place: Place): Pointer {
    const channel = created(verbs().ibv_create_comp_channel(this.context), "ibv_create_comp_channel", place);
    this.cleanup.add(() => verbs().ibv_destroy_comp_channel(channel));
    const cq = created(verbs().ibv_create_cq(this.context, entries, null, channel, 0), "ibv_create_cq", place);
    this.cleanup.add(() => verbs().ibv_destroy_cq(cq));

    const arm = contextVerbs(this.context).req_notify_cq;
    const [eventCq, eventContext] = [new BigUint64Array(1), new BigUint64Array(1)];
    check(arm(cq, 0), "ibv_req_notify_cq", place);
    const stop = watch(read("ibv_comp_channel", channel).fd, () => {
      if (verbs().ibv_get_cq_event(channel, eventCq, eventContext) === 0) verbs().ibv_ack_cq_events(cq, 1);
      // Arming comes before polling, or a completion between the two would wake nobody.
      arm(cq, 0);
      this.onCompletion();
    });
    this.cleanup.add(stop);
    return cq;
  }

  private create(depths: { send: number; receive: number }): Pointer | null {
    const cap = {
      max_send_wr: depths.send,
      max_recv_wr: depths.receive,
      max_send_sge: 1,
      max_recv_sge: 1,
      max_inline_data: this.inlineBytes,
    };
    return verbs().ibv_create_qp(
      this.pd,
      build("ibv_qp_init_attr", { send_cq: this.cq, recv_cq: this.cq, cap, qp_type: C.IBV_QPT_RC }),
    );
  }

  /** No query tells how much a device can send inline. */
  private createWithoutInline(depths: { send: number; receive: number }): Pointer | null {
    this.inlineBytes = 0;
    return this.create(depths);
  }
}
