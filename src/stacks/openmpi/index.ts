import { compareOfi } from "../libfabric/compare.js";
import { libfabric } from "../libfabric/index.js";
import type { HostOutcome, Stack } from "../stack.js";
import { ucx } from "../ucx/index.js";
import { mcaSettings } from "./mca.js";
import { compareOpenib, steerOpenib } from "./openib/index.js";
import { predictOpenMpi } from "./predict.js";
import { setupOf } from "./setup.js";

/** The component whose settings pick the ports: the one in use, or where RDMA failed, the one that would be. */
function driverLayer({ context, prediction: { path, transport } }: HostOutcome): "ucx" | "libfabric" | "openib" {
  if (path.includes("ofi")) return "libfabric";
  if (path.includes("ucx")) return "ucx";
  const { pml, btl, behaviour, built } = setupOf(context);
  if (transport === "none" && pml.names("cm")) return "libfabric";
  const lacksUcx = !(built("pml/ucx") ?? behaviour.ucx === "usual") && !pml.names("ucx");
  return path.includes("openib") || (behaviour.openib && (lacksUcx || btl.names("openib"))) ? "openib" : "ucx";
}

export const openmpi: Stack = {
  name: "openmpi",
  versions: { oldest: "1.8", newest: "5.0.11", usual: "4.1.8" },
  provenBy: ({ prediction }) => (/openib|psm2?$/.test(prediction.path) ? "source" : "lab"),
  layers(outcome) {
    const layer = driverLayer(outcome);
    return layer === "openib" ? [] : [layer];
  },
  settings: mcaSettings,
  predict: predictOpenMpi,
  compare: (outcomes) => [
    ...compareOfi(outcomes),
    ...compareOpenib(
      outcomes.filter(({ prediction }) => prediction.path.includes("openib")),
      mcaSettings,
    ),
  ],
  steer(outcome, ports) {
    const layer = driverLayer(outcome);
    return layer === "openib" ? steerOpenib(outcome, ports) : { ucx, libfabric }[layer].steer(outcome, ports);
  },
};
