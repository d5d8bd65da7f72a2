import type { LibraryHandle } from "koffi";
import { koffi, unavailable } from "./koffi.js";
import type { Pointer } from "./structs.js";

const P = "void *";

/** The result's type, then the arguments'. */
type Signatures = Record<string, readonly [string, ...string[]]>;

const VERBS = {
  ibv_get_device_list: [P, P],
  ibv_free_device_list: ["void", P],
  ibv_open_device: [P, P],
  ibv_close_device: ["int", P],
  ibv_query_device: ["int", P, P],
  ibv_query_port: ["int", P, "uint8_t", P],
  _ibv_query_gid_table: ["long", P, P, "size_t", "uint32_t", "size_t"],
  ibv_alloc_pd: [P, P],
  ibv_dealloc_pd: ["int", P],
  ibv_reg_mr: [P, P, P, "size_t", "int"],
  ibv_dereg_mr: ["int", P],
  ibv_create_comp_channel: [P, P],
  ibv_destroy_comp_channel: ["int", P],
  ibv_create_cq: [P, P, "int", P, P, "int"],
  ibv_destroy_cq: ["int", P],
  ibv_get_cq_event: ["int", P, P, P],
  ibv_ack_cq_events: ["void", P, "uint32_t"],
  ibv_create_qp: [P, P, P],
  ibv_modify_qp: ["int", P, P, "int"],
  ibv_destroy_qp: ["int", P],
} as const satisfies Signatures;

const CM = {
  rdma_create_event_channel: [P],
  rdma_destroy_event_channel: ["void", P],
  rdma_get_cm_event: ["int", P, P],
  rdma_ack_cm_event: ["int", P],
  rdma_create_id: ["int", P, P, P, "int"],
  rdma_destroy_id: ["int", P],
  rdma_bind_addr: ["int", P, P],
  rdma_get_src_port: ["uint16_be_t", P],
  rdma_listen: ["int", P, "int"],
  rdma_resolve_addr: ["int", P, P, P, "int"],
  rdma_resolve_route: ["int", P, "int"],
  rdma_init_qp_attr: ["int", P, P, P],
  rdma_connect: ["int", P, P],
  rdma_establish: ["int", P],
  rdma_accept: ["int", P, P],
  rdma_reject: ["int", P, P, "uint8_t"],
} as const satisfies Signatures;

const LIBC = {
  clock_gettime: ["int", "int", P],
  getrlimit: ["int", "int", P],
  inet_pton: ["int", "int", "const char *", P],
  if_nametoindex: ["uint32_t", "const char *"],
} as const satisfies Signatures;

type Argument = Pointer | ArrayBufferView | number | string | null;

type Bound<S extends Signatures> = {
  [F in keyof S]: ((...args: Argument[]) => S[F][0] extends typeof P ? Pointer | null : number) & {
    /** Runs the call on a worker thread. */
    async(...args: [...Argument[], (error: Error | null, result: number) => void]): void;
  };
};

function library<S extends Signatures>(file: string | null, signatures: S): () => Bound<S> {
  let bound: Bound<S> | undefined;
  const bind = (handle: LibraryHandle) =>
    Object.entries(signatures).map(([name, [result, ...args]]) => [name, handle.func(name, result, args)]);
  return () => {
    if (bound) return bound;
    const { load } = koffi();
    try {
      bound = Object.fromEntries(bind(load(file))) as Bound<S>;
      return bound;
    } catch (error) {
      throw unavailable(`${file} from rdma-core 32 or later is needed for RDMA`, error);
    }
  };
}

export const verbs = library("libibverbs.so.1", VERBS);
export const cm = library("librdmacm.so.1", CM);
/** The C library is part of the process already. */
export const libc = library(null, LIBC);
