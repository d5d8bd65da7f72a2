import { createRequire } from "node:module";
import { isSea } from "node:sea";
import type * as Koffi from "koffi";
import { RdmaError } from "../errors.js";
import { loadEmbeddedAddon } from "./embedded-addon.js";

let loaded: typeof Koffi | undefined;

export function unavailable(reason: string, cause: unknown): RdmaError {
  return new RdmaError("unavailable", `${reason}: ${(cause as Error).message.split("\n")[0]}`, { step: "load" });
}

/** The only place that loads koffi, which is an optional dependency with a native part. */
export function koffi(): typeof Koffi {
  try {
    loaded ??= (isSea() ? loadEmbeddedAddon("koffi.node") : createRequire(import.meta.url)("koffi")) as typeof Koffi;
    return loaded;
  } catch (error) {
    const need = isSea()
      ? "set TMPDIR to a writable folder that allows programs"
      : "the optional npm package koffi is needed for RDMA";
    throw unavailable(need, error);
  }
}
