import type { EnvChanges } from "../../../model/finding.js";
import { type HostPort, isRoce } from "../../../model/ports.js";
import type { HostOutcome, Steering } from "../../stack.js";
import { PREFIX, releaseOf } from "./parameters.js";
import { FILTERS } from "./ports.js";

export { compareOpenib } from "./compare.js";
export { predictOpenib } from "./predict.js";

/** By an exact list, and by the same across routed RoCE subnets. The order of the list has no effect. */
export function steerOpenib(
  { context, prediction }: HostOutcome,
  ports: readonly HostPort[],
): (Steering | undefined)[] {
  const release = releaseOf(context.version("openmpi"));
  const env: EnvChanges = {};
  for (const { name, source } of prediction.settings) {
    // A second list disables the BTL, and only an empty value cancels one that a file sets.
    if (FILTERS.some((filter) => name === PREFIX + filter)) env[name] = source === "file" ? "" : null;
  }
  env[`${PREFIX}if_include`] = ports.map(({ name }) => name).join(",");
  if (release.refusesInfiniBand && ports.some(({ port }) => port.linkLayer === "infiniband")) {
    env[`${PREFIX}allow_ib`] = "true";
  }
  const routable = release.subnetWaivers.includes("rroce_enable") && ports.every(isRoce);
  return [{ env }, routable ? { env: { ...env, [`${PREFIX}rroce_enable`]: "1" } } : undefined];
}
