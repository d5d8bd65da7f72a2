import type { Finding } from "../../model/finding.js";
import { mergeFaults } from "../../model/findings.js";
import { rdmaAddresses, routeOut } from "../addresses.js";
import type { HostOutcome } from "../stack.js";
import { ucxConfig } from "./config.js";

/**
 * A host that is left with TCP connects to its peer's fastest interface, the one on an RDMA port. Before
 * uct_tcp_iface_is_reachable tested routes, it did so even with no route there, and tried no other.
 */
export function compareUcx(outcomes: readonly HostOutcome[]): Finding[] {
  const onUcx = outcomes.filter(({ prediction }) => /\bucx\b/.test(prediction.path) && !prediction.filter);
  const peer = onUcx.find(({ prediction }) => prediction.transport === "rdma")?.prediction;
  if (!peer) return [];
  const targets = rdmaAddresses(peer.host).filter(({ place }) => peer.taken.some((port) => port.place === place));
  const cutOff = onUcx.filter(({ context, prediction: { host, transport } }) => {
    if (transport !== "tcp" || !host.routes || ucxConfig(context).behaviour.tcpTestsRoutes) return false;
    return targets.length > 0 && targets.every(({ address }) => !routeOut(host, address));
  });
  return mergeFaults(
    cutOff.map(({ prediction }) => ({
      host: prediction.host.name,
      fault: {
        cause: "subnet-mismatch",
        severity: "error",
        message: "UCX falls back to TCP, but has no route to the interfaces that its peers prefer.",
        evidence: targets.map(({ subnet }) => `no route to ${subnet}`),
        consequence: 'MPI_Init fails with "Network is unreachable".',
        fix: "Mend the host's RDMA ports, or name an interface that every host has in UCX_NET_DEVICES.",
        blame: "node",
      },
    })),
  );
}
