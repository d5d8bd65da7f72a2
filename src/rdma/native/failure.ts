import { getSystemErrorMap } from "node:util";
import { type Place, RdmaError, type RdmaErrorCode } from "../errors.js";
import { C } from "./constants.js";
import { koffi } from "./koffi.js";
import { libc } from "./libraries.js";
import { blank, type Pointer, read } from "./structs.js";

const CODES: Record<string, RdmaErrorCode> = {
  ENODEV: "no-device",
  ENOENT: "no-device",
  ENOSYS: "no-device",
  EACCES: "permission",
  EPERM: "permission",
  ENOTSUP: "unsupported",
  EADDRINUSE: "address",
  EADDRNOTAVAIL: "address",
  ENOMEM: "resources",
  ENOSPC: "resources",
  EMFILE: "resources",
  ENFILE: "resources",
  ETIMEDOUT: "unreachable",
  ENETUNREACH: "unreachable",
  EHOSTUNREACH: "unreachable",
  ECONNREFUSED: "refused",
  ECONNRESET: "disconnected",
};

export function errnoError(what: string, errno: number, place: Place): RdmaError {
  const [name, text] = getSystemErrorMap().get(-Math.abs(errno)) ?? [`errno ${errno}`, "unknown error"];
  return new RdmaError(CODES[name] ?? "system", `${what}: ${text}`, { status: name, ...place });
}

/** The result of a call that returns null and sets errno. */
export function created(result: Pointer | null, what: string, place: Place): Pointer {
  if (!result) throw errnoError(what, koffi().errno(), place);
  return result;
}

/** librdmacm returns -1 and sets errno, whereas libibverbs returns the number itself. */
export function check(result: number, what: string, place: Place): void {
  if (result !== 0) throw errnoError(what, result === -1 ? koffi().errno() : result, place);
}

/** The kernel refuses to pin memory with ENOMEM, or with EPERM when the limit is zero (ib_umem_get). */
export function blameMemlock(error: unknown, neededBytes: number, belowBytes: number): unknown {
  if (!(error instanceof RdmaError) || (error.status !== "ENOMEM" && error.status !== "EPERM")) return error;
  const limits = blank("rlimit");
  libc().getrlimit(C.RLIMIT_MEMLOCK, limits);
  const limitBytes = Number(read("rlimit", limits).rlim_cur);
  if (limitBytes >= belowBytes) return error;
  const reason =
    `cannot lock ${Math.ceil(neededBytes / 1024)} KiB more under a locked-memory limit of ` +
    `${Math.floor(limitBytes / 1024)} KiB; raise it with ulimit -l`;
  return new RdmaError("memlock", reason, error);
}
