import { predicted } from "../prediction.js";
import type { Stack } from "../stack.js";

/** Intel MPI up to 2018. */
export const intelMpiClassic: Required<Pick<Stack, "settings" | "predict" | "compare" | "steer">> = {
  settings: ({ env }) => env,
  predict: ({ host }) => predicted(host, { path: "dapl", transport: "unknown", reason: "uDAPL is not modelled" }),
  compare: () => [],
  steer: () => [],
};
