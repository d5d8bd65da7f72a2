import type { Host } from "../../model/cluster.js";
import type { Fault } from "../../model/finding.js";
import type { HostPort } from "../../model/ports.js";
import { describeSetting, type Setting } from "../../model/setting.js";
import { listSome } from "../../model/text.js";
import type { Settings } from "../stack.js";
import type { NameList } from "./name-list.js";

const names = (ports: readonly HostPort[]): string[] => ports.map(({ name }) => name);

export function hcaList(ports: readonly HostPort[], exactNames: boolean): string {
  return `${exactNames ? "=" : ""}${names(ports).join(",")}`;
}

/** NCCL takes every active port, storage and management adapters too, and never tests whether two can meet. */
export function mixedLinkLayers(ports: readonly HostPort[], exactNames: boolean): Fault[] {
  const infiniband = ports.filter(({ port }) => port.linkLayer === "infiniband");
  if (infiniband.length === 0 || infiniband.length === ports.length) return [];
  const ethernet = ports.filter(({ port }) => port.linkLayer === "ethernet");
  if (ethernet.length === 0) return [];
  const total = (some: HostPort[]): number => some.reduce((sum, { port }) => sum + (port.rateGbps ?? 1), 0);
  const [kept, dropped] = total(infiniband) >= total(ethernet) ? [infiniband, ethernet] : [ethernet, infiniband];
  return [
    {
      cause: "link-layer-mismatch",
      severity: "warning",
      message: "NCCL takes both InfiniBand and RoCE ports.",
      evidence: [`InfiniBand: ${listSome(names(infiniband))}`, `RoCE: ${listSome(names(ethernet))}`],
      consequence: "A channel that pairs unlike ports fails, and one on the lesser network slows the whole ring.",
      fix: "Name the ports of one network.",
      settings: { NCCL_IB_HCA: hcaList(kept, exactNames) },
      ports: names(dropped),
      blame: "job",
    },
  ];
}

/** `mlx5_1` is a prefix, and so selects `mlx5_10` too. */
export function overmatched(ports: readonly HostPort[], list: NameList, filter: Setting, host: Host): Fault[] {
  if (list.exact || list.negated) return [];
  const isDevice = (name: string): boolean => host.devices.some((device) => device.name === name);
  const extra = ports.filter(({ device }) =>
    list.entries.every(({ name }) => name !== device.name && (isDevice(name) || !device.name.startsWith(name))),
  );
  if (extra.length === 0 || list.entries.length === 0) return [];
  return [
    {
      cause: "unknown-variable",
      severity: "note",
      message: `NCCL_IB_HCA matches by prefix, so it also selects ${listSome(names(extra))}.`,
      evidence: [describeSetting(filter)],
      consequence: "The job uses ports that the list does not name.",
      fix: "Put `=` before the list to match whole names.",
      settings: { NCCL_IB_HCA: `=${filter.value}` },
      ports: names(extra),
      blame: "job",
    },
  ];
}

export function iwarpPorts(ports: readonly HostPort[]): Fault[] {
  const iwarp = ports.filter(({ device }) => device.transport === "iwarp");
  if (iwarp.length === 0) return [];
  return [
    {
      cause: "unsupported-adapter",
      severity: "warning",
      message: "NCCL takes iWARP ports, which it cannot connect.",
      evidence: [`iWARP: ${listSome(names(iwarp))}`],
      consequence: "iWARP needs RDMA CM, which NCCL does not use, so a channel on such a port fails.",
      fix: "Leave them out of NCCL_IB_HCA, or switch the adapters to RoCE.",
      ports: names(iwarp),
      blame: "job",
    },
  ];
}

export function gpuDirectFaults(host: Host, ports: readonly HostPort[], settings: Settings): Fault[] {
  const unwanted = /^(0|LOC)$/i.test(settings.get("NCCL_NET_GDR_LEVEL")?.value ?? "");
  if (!host.gpus?.length || ports.length === 0 || unwanted) return [];
  const common = { cause: "gpudirect-unavailable", severity: "warning", blame: "node" } as const;
  if (host.peerMemory === "none") {
    return [
      {
        ...common,
        message: "Adapters cannot register GPU memory.",
        evidence: ["no peer-memory module is loaded, and DMA-BUF is not available"],
        consequence: "NCCL copies every message through host memory, which costs bandwidth.",
        fix: "Load the GPU driver's peer-memory module.",
        commands: ["sudo modprobe nvidia-peermem"],
      },
    ];
  }
  // Only a bridge above both a GPU and an adapter would have carried traffic directly. Virtual functions need ACS.
  const above = (bridge: string, pci: { path?: string[] } | undefined): boolean =>
    pci?.path?.slice(2).includes(bridge) ?? false;
  const sharesSwitch = ({ device }: HostPort): boolean =>
    !device.pci?.virtual && (host.gpus ?? []).some(({ paths }) => /^P[IX][XB]$/.test(paths?.[device.name] ?? ""));
  const bridges = (host.acsBridges ?? []).filter((bridge) =>
    ports.some((place) => above(bridge, place.device.pci) && sharesSwitch(place)),
  );
  if (bridges.length === 0) return [];
  return [
    {
      ...common,
      message: "ACS redirects traffic between GPUs and adapters through the CPU.",
      evidence: [`ACS is on at ${listSome(bridges, 4)}`],
      consequence: "GPUDirect RDMA is slow, and on some platforms it hangs.",
      fix: "Turn off ACS in the firmware settings, or for each bridge until the next boot.",
      commands: bridges
        .slice(0, 1)
        .map((bridge) => `sudo setpci -s ${bridge.replace(/[^\w:.]/g, "")} ECAP_ACS+0x6.w=0000`),
    },
  ];
}
