import { disagreement } from "../model/collections.js";
import type { Finding } from "../model/finding.js";
import { evidenceByHosts } from "../model/findings.js";
import { perHost, type Rule, type Scene } from "./scene.js";

/** The last rule: a job that cannot start must have an error, even when no other rule knows a deeper cause. */
export const transportUnavailable: Rule = (scene, earlier) => {
  if (scene.alone) return [];
  const explained = new Set(earlier.flatMap(({ severity, hosts }) => (severity === "error" ? hosts : [])));
  const failing = scene.predictions.filter((prediction) => scene.fails(prediction));
  if (failing.length === 0) return explained.size > 0 ? [] : unlikeProtocols(scene);
  return perHost(failing, ({ host, transport, reason, rdmaSettings }) =>
    explained.has(host.name)
      ? undefined
      : {
          cause: "transport-unavailable",
          severity: "error",
          message:
            transport === "tcp"
              ? `${scene.library} takes TCP on these hosts and RDMA on the others.`
              : `${scene.library} has no transport left that reaches other hosts.`,
          evidence: reason.split("; "),
          consequence: "The job fails at start-up.",
          fix: "Permit a transport that these hosts have, and the same one everywhere.",
          settings: rdmaSettings,
          blame: "job",
        },
  );
};

function unlikeProtocols({ predictions, library }: Scene): Finding[] {
  const found = disagreement(predictions, ({ transport, protocol }) =>
    transport === "unknown" ? undefined : protocol,
  );
  if (!found) return [];
  const names = (some: typeof predictions): string[] => some.map(({ host }) => host.name);
  return [
    {
      cause: "transport-unavailable",
      severity: "error",
      hosts: names(found.odd),
      message: `${library} takes different layers on different hosts.`,
      evidence: evidenceByHosts(
        found.groups.map(([protocol, members]) => [`${protocol}: ${members[0]?.reason}`, names(members)] as const),
      ),
      consequence: "Ranks compare their choices at start-up, and abort.",
      fix: "Name one that every host has.",
      blame: "job",
    },
  ];
}
