// MVAPICH 3 and 4 are MPICH's ch4 device. The verbs channel of MVAPICH2, and its choice of adapters, are gone.
import type { Fault } from "../../model/finding.js";
import { describeSetting } from "../../model/setting.js";
import { byVersion } from "../../model/version.js";
import { MPICH_PREFIXES } from "../mpich/cvars.js";
import { mpichFamily } from "../mpich/family.js";
import { pick } from "../settings.js";
import type { RankContext, Stack } from "../stack.js";

const mvapichBehaviour = byVersion<{ base: string; sizesUniverse: boolean; parsedOnly: string[] }>([
  {
    since: "3.0",
    base: "3.4.3",
    sizesUniverse: false,
    parsedOnly: ["MVP_IBA_HCA", "MV2_IBA_HCA", "MVP_NUM_HCAS", "MV2_NUM_HCAS"],
  },
  { since: "4.0", base: "4.3.0", sizesUniverse: true, parsedOnly: [] },
]);

const family = mpichFamily({
  name: "mvapich",
  prefixes: ["MVP_", ...MPICH_PREFIXES],
  baseVersion: (version) => mvapichBehaviour(version).base,
  sizesUniverse: (version) => mvapichBehaviour(version).sizesUniverse,
});

export const mvapich: Stack = {
  ...family,
  versions: { oldest: "3.0", newest: "4.1", usual: "4.1" },
  predict(context) {
    const prediction = family.predict(context);
    return { ...prediction, faults: [...prediction.faults, ...parsedOnly(context)] };
  },
};

/** Names that the library still accepts, so that a check of names passes them, but that only the old channel used. */
function parsedOnly({ env, version }: RankContext): Fault[] {
  return pick(env, mvapichBehaviour(version("mvapich")).parsedOnly).map((setting) => ({
    cause: "unknown-variable",
    severity: "warning",
    message: `MVAPICH 3 accepts ${setting.name} but does not act on it.`,
    evidence: [describeSetting(setting)],
    consequence: "UCX or libfabric chooses the adapters by itself.",
    fix: "Name the ports in UCX_NET_DEVICES (ch4:ucx) or FI_VERBS_DEVICE_NAME (ch4:ofi).",
    blame: "job",
  }));
}
