import { disagreement } from "../../model/collections.js";
import type { Finding } from "../../model/finding.js";
import { evidenceByHosts } from "../../model/findings.js";
import type { HostOutcome } from "../stack.js";

/** The provider in a path such as `ch4 ofi verbs;ofi_rxm`. */
export function providerIn(path: string): string | undefined {
  return /\bofi (\S+)/.exec(path)?.[1];
}

/** Each rank picks its provider alone, and providers do not speak to each other. */
export function compareProviders(outcomes: readonly HostOutcome[]): Finding[] {
  const split = disagreement(outcomes, ({ prediction }) =>
    prediction.transport === "rdma" ? providerIn(prediction.path) : undefined,
  );
  if (!split) return [];
  const names = (hosts: HostOutcome[]): string[] => hosts.map(({ context }) => context.host.name);
  // Every adapter that another provider drives also has verbs, except EFA.
  const common = split.groups.some(([label]) => label === "efa") ? undefined : "verbs;ofi_rxm";
  const assumed = outcomes.some(({ prediction }) => prediction.assumptions.length > 0);
  return [
    {
      cause: "transport-unavailable",
      severity: assumed ? "warning" : "error",
      hosts: names(split.odd),
      message: "Hosts take different libfabric providers.",
      evidence: evidenceByHosts(split.groups.map(([label, hosts]) => [`provider ${label}`, names(hosts)])),
      consequence: "Ranks cannot read each other's addresses, so start-up fails or hangs.",
      fix: "Set FI_PROVIDER to a provider that every host has.",
      ...(common && { settings: { FI_PROVIDER: common } }),
      blame: "job",
    },
  ];
}
