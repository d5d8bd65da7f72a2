import { koffi } from "./koffi.js";
import { type Pointer, read } from "./structs.js";

/** The verbs of the data path are inline functions in C, which call through a table in the context. */
export interface ContextVerbs {
  poll_cq(cq: Pointer, count: number, completions: Pointer): number;
  req_notify_cq(cq: Pointer, solicitedOnly: number): number;
  post_send(qp: Pointer, request: Pointer, bad: Pointer): number;
  post_recv(qp: Pointer, request: Pointer, bad: Pointer): number;
}

const P = "void *";

/** Providers are never unloaded, so an address stays the same function for all their contexts. */
const bound = new Map<Pointer, unknown>();

function bind<F>(address: Pointer, args: string[]): F {
  if (!bound.has(address)) bound.set(address, koffi().decode(address, koffi().proto("int", args)));
  return bound.get(address) as F;
}

export function contextVerbs(context: Pointer): ContextVerbs {
  const table = read("ibv_context", context);
  return {
    poll_cq: bind(table.poll_cq, [P, "int", P]),
    req_notify_cq: bind(table.req_notify_cq, [P, "int"]),
    post_send: bind(table.post_send, [P, P, P]),
    post_recv: bind(table.post_recv, [P, P, P]),
  };
}
