import type { Host } from "../model/cluster.js";
import type { Prediction } from "../model/prediction.js";
import { predicted, screenPorts } from "../stacks/prediction.js";

/** Stands in for a stack when the cluster is judged alone: every working port is open to some job. */
export function predictAnyProgram(host: Host): Prediction {
  const { usable, rejected } = screenPorts(host);
  const isBlank = host.devices.length === 0 && !host.devicesComplete;
  return predicted(host, {
    path: "verbs",
    transport: usable.length > 0 ? "rdma" : isBlank ? "unknown" : "none",
    reason: "no job was given",
    taken: usable.map((place) => ({ place, reason: "it is ACTIVE" })),
    rejected,
    pairing: "reachable",
  });
}
