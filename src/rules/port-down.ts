import type { Fault } from "../model/finding.js";
import type { HostPort } from "../model/ports.js";
import { shellCommand } from "../model/shell.js";
import { missedPorts } from "./missed-ports.js";
import { lossOfPort, perHost, type Rule } from "./scene.js";

export const portDown: Rule = (scene) =>
  perHost(scene.predictions, (prediction) =>
    missedPorts(scene, prediction, "down").map(({ place }) => ({
      ...downPort(place),
      ...lossOfPort(scene, prediction),
    })),
  );

/** Why a port is not ACTIVE, as far as its physical state tells. */
export function downPort({ name, device, port, host }: HostPort): Omit<Fault, "severity" | "consequence"> {
  const state = port.state.toUpperCase();
  const common = {
    evidence: [`${name} is ${state}${port.physicalState ? `, physical state ${port.physicalState}` : ""}`],
    ports: [name],
    blame: "node" as const,
  };
  if (port.state !== "down" && port.linkLayer !== "ethernet") {
    return {
      ...common,
      cause: "no-subnet-manager",
      message: "An InfiniBand link is up, but no subnet manager has activated its port.",
      fix: "Start a subnet manager on that fabric, on its switch or on one host.",
      commands: ["sudo sminfo || sudo systemctl start opensm"],
    };
  }
  const message = "A port that the job would use is not ACTIVE.";
  const nic = host.interfaces?.find((candidate) => candidate.name === port.netdev);
  if (port.linkLayer === "ethernet" && nic?.up === false) {
    const commands = [shellCommand(["sudo", "ip", "link", "set", nic.name, "up"])];
    return { ...common, cause: "port-down", message, fix: `Bring up its interface, ${nic.name}.`, commands };
  }
  const commands = [shellCommand(["ibstat", device.name, String(port.number)])];
  return { ...common, cause: "port-down", message, fix: "Check its cable, transceiver and switch port.", commands };
}
