import type { Host } from "../../model/cluster.js";
import { assign } from "../fields.js";
import { deviceIn, portIn } from "../readers/devices.js";
import type { FabricScan } from "../readers/reader.js";

/** Scans that met a common node are of one fabric, which is named after its lowest GUID. */
export function markFabrics(hosts: readonly Host[], scans: readonly FabricScan[]): void {
  const idByGuid = new Map<string, string>();
  for (const { nodeGuids, ports } of joinOverlapping(scans)) {
    const id = nodeGuids.toSorted()[0] ?? "";
    for (const { guid, nodeGuid, number } of ports) idByGuid.set(guid, id).set(`${nodeGuid}:${number}`, id);
  }
  for (const { nodeGuid, ports } of hosts.flatMap(({ devices }) => devices)) {
    for (const port of ports) {
      assign(port, { fabricId: idByGuid.get(port.guid ?? "") ?? idByGuid.get(`${nodeGuid}:${port.number}`) });
    }
  }
}

function joinOverlapping(scans: readonly FabricScan[]): FabricScan[] {
  let fabrics: FabricScan[] = [];
  for (const scan of scans) {
    const guids = new Set(scan.nodeGuids);
    const same = [scan, ...fabrics.filter(({ nodeGuids }) => nodeGuids.some((guid) => guids.has(guid)))];
    const joined = { nodeGuids: same.flatMap(({ nodeGuids }) => nodeGuids), ports: same.flatMap(({ ports }) => ports) };
    fabrics = [...fabrics.filter((fabric) => !same.includes(fabric)), joined];
  }
  return fabrics;
}

/** With no other input, the hosts are those that adapters name in their descriptions, such as `node01 mlx5_0`. */
export function hostsInScans(scans: readonly FabricScan[]): Host[] {
  const hosts = new Map<string, Host>();
  for (const { description, nodeGuid, number, ...facts } of scans.flatMap(({ ports }) => ports)) {
    const [, name, deviceName] = /^([\w.-]+) ([\w.-]+)$/.exec(description) ?? [];
    if (!name || !deviceName) continue;
    const host = hosts.get(name) ?? { name, devices: [], deviceOrderGuessed: true };
    hosts.set(name, host);
    deviceIn(host.devices, deviceName).nodeGuid = nodeGuid;
    assign(portIn(host.devices, deviceName, number), {
      ...facts,
      linkLayer: "infiniband",
      physicalState: "LinkUp",
      state: facts.lid ? "active" : "unknown",
    });
  }
  return [...hosts.values()];
}
