import { portsOf, works } from "../model/ports.js";
import type { Prediction } from "../model/prediction.js";
import { perHost, type Rule } from "./scene.js";
import { strandedHosts } from "./stranded.js";

export const tcpFallback: Rule = (scene) => {
  const stranded = strandedHosts(scene.predictions);
  return perHost(scene.predictions, (own) => {
    const prediction =
      stranded.has(own) && scene.onRdma.length > 1
        ? { ...own, transport: "tcp" as const, reason: "no peer has a port that the library would pair with these" }
        : own;
    if (prediction.transport !== "tcp" || scene.fails(prediction)) return undefined;
    // Hosts whose only ports are unplugged or unusable are told so by other rules.
    if (!hasWorkingPort(prediction) && (scene.onRdma.length === 0 || prediction.host.devices.length === 0))
      return undefined;
    const { tcpRequested, rdmaSettings, reason } = prediction;
    return {
      cause: "tcp-fallback",
      severity: "warning",
      message: `${scene.library} will use TCP${tcpRequested ? ", as the job's settings ask," : ""} although RDMA hardware is there.`,
      evidence: reason.split("; "),
      consequence: `The job runs${tcpRequested ? "" : " without a word of it"}, at several times the latency and a fraction of the bandwidth.`,
      fix: rdmaSettings
        ? "Switch RDMA on for this job."
        : "Mend what keeps the library off the ports; --verbose gives the reason for each.",
      settings: rdmaSettings,
      blame: "job",
    };
  });
};

function hasWorkingPort({ host }: Prediction): boolean {
  return portsOf(host).some(works);
}
