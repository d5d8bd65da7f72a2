import type { Fault } from "../model/finding.js";
import { interfacesOf, ipv4AddressesOf } from "../model/ports.js";
import { perHost, type Rule } from "./scene.js";

export const rdmaCmNoAddress: Rule = ({ onRdma, library }) =>
  perHost(onRdma, ({ rdmaCm, taken, host }): Fault[] => {
    if (!rdmaCm) return [];
    if (host.rdmaCm === "missing" || host.rdmaCm === "denied") {
      return [
        {
          cause: host.rdmaCm === "missing" ? "no-rdma-device" : "device-permission",
          severity: "error",
          message: `${library} connects through RDMA CM, but /dev/infiniband/rdma_cm cannot be opened.`,
          evidence: [`/dev/infiniband/rdma_cm: ${host.rdmaCm === "missing" ? "no such file" : "permission denied"}`],
          consequence: "No connection can be made.",
          fix: "Load the module, and pass the device into any container.",
          commands: ["sudo modprobe rdma_ucm && sudo chmod 666 /dev/infiniband/rdma_cm"],
          blame: "node",
        },
      ];
    }
    return taken
      .filter(
        ({ place }) =>
          ipv4AddressesOf(place)?.length === 0 && !interfacesOf(place).some(({ addresses }) => addresses?.length),
      )
      .map(({ place }) => ({
        cause: "rdma-cm-no-address",
        severity: "error",
        message: `${library} connects through RDMA CM, which needs an IP address on the port.`,
        evidence: [`${place.name} has ${place.port.netdev ? `no address on ${place.port.netdev}` : "no interface"}`],
        consequence: "Address resolution fails at the first connection.",
        fix: "Give the port's interface an address (on InfiniBand, load ib_ipoib), or use a connection manager that needs none.",
        ports: [place.name],
        blame: "job",
      }));
  });
