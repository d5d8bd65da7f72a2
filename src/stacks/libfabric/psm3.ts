// prov/psm3/psm3: psm_nic_select.c (psm3_autoselect_one, psm3_ep_multirail) and hal_verbs/verbs_service.c.

import { formatSubnet, gidAddress, gidKind, gidPrefix, inSubnet, parseSubnet } from "../../model/address.js";
import type { Host } from "../../model/cluster.js";
import type { Gid } from "../../model/device.js";
import type { EnvChanges } from "../../model/finding.js";
import { type HostPort, interfacesOf, portsOf } from "../../model/ports.js";
import type { RejectedPort, TakenPort } from "../../model/prediction.js";
import { driverOf } from "../adapters.js";
import { rejectAll, screenPorts } from "../prediction.js";
import { cInteger, pick } from "../settings.js";
import type { RankContext, Settings } from "../stack.js";
import { globMatcher } from "./glob.js";
import { ofiBehaviour } from "./history.js";
import { byDeviceName, matchesNothing, type Offer, type Provider, roundRobin, sift } from "./provider.js";

const SETTINGS = [
  "NIC",
  "NIC_SPEED",
  "NIC_SELECTION_ALG",
  "SUBNETS",
  "MULTIRAIL",
  "MULTIRAIL_MAP",
  "ALLOW_ROUTERS",
  "HAL",
].map((name) => `PSM3_${name}`);
const NO_LINK_LOCAL = "^fe[89ab]?:*/*,*";

export const psm3: Provider = {
  label: "psm3",
  optional: true,
  drives: ({ device }) => (device.transport ?? "ib") === "ib" && driverOf(device) !== "efa",
  offer,
  steer(_, ports): EnvChanges | undefined {
    const names = ports.map(({ device }) => device.name);
    if (names.length === 1) return { PSM3_NIC: names.join(), PSM3_MULTIRAIL_MAP: null };
    // Multi-rail sorts the adapters by subnet, so that hosts agree whatever the names.
    return { PSM3_NIC: `@(${names.join("|")})`, PSM3_MULTIRAIL: "1", PSM3_MULTIRAIL_MAP: null };
  },
};

type Nic = Omit<TakenPort, "reason"> & { subnet?: string };

function offer(context: RankContext, settings: Settings): Offer {
  const { host } = context;
  const value = (name: string): string | undefined => settings.get(`PSM3_${name}`)?.value || undefined;
  const { psm3Filters } = ofiBehaviour(context.version("libfabric"));
  const filter = value("NIC") === "any" ? undefined : settings.get("PSM3_NIC");
  const common = { filter, settings: pick(settings, SETTINGS), negotiatesMtu: true, taken: [] };
  const units = host.devices.map(({ name }) => name).sort();
  const isNamed = nicFilter(filter?.value || "*", units);
  const subnets = (psm3Filters && value("SUBNETS")) || NO_LINK_LOCAL;
  if (!isNamed || subnets.split(",").some((entry) => !globMatcher(entry))) {
    return { ...common, transport: "unknown", rejected: [], reason: "a PSM3 pattern of this form is not modelled" };
  }
  const hal = psm3Filters ? value("HAL") : undefined;
  const overSockets = psm3Filters && hal !== "verbs" && namesAnInterface(host, isNamed);
  const sockets = { ...common, transport: "tcp", path: "ofi psm3 (sockets)", tcpRequested: true } as const;
  if (hal === "sockets") return { ...sockets, rejected: rejectAll(host, "PSM3_HAL asks for sockets") };

  const { usable, rejected } = screenPorts(host, ({ device }) =>
    isNamed(device.name) ? undefined : "PSM3_NIC leaves it out",
  );
  for (const rejection of rejected) rejection.named = Boolean(filter) && rejection.why !== "filtered";
  const fit = sift(usable.toSorted(byDeviceName), rejected, (place) => {
    if (!psm3.drives(place)) return "PSM3 needs InfiniBand or RoCE";
    return place.port.number === 1 ? undefined : "PSM3 uses only the first port of a device";
  });
  const routed = cInteger(value("ALLOW_ROUTERS") ?? "") !== 0;
  const addressed = fit.flatMap((place) => address(place, subnets, routed, rejected) ?? []);
  const nics = psm3Filters ? atSpeed(addressed, value("NIC_SPEED") ?? "max", rejected) : addressed;
  if (nics.length === 0) {
    if (overSockets) return { ...sockets, rejected, tcpRequested: false };
    const missing = filter && !units.some(isNamed);
    const faults = missing ? matchesNothing(context, filter, "one device name, a glob or a unit number") : [];
    return { ...common, transport: "none", rejected, faults };
  }
  const { chosen, reason, passedOver, pairing } = choose(nics, value, units, context);
  for (const nic of nics)
    if (!chosen.includes(nic)) rejected.push({ place: nic.place, why: "unsuitable", reason: passedOver });
  const taken = chosen.map(({ place, gidIndex, group }) => ({ place, gidIndex, group, reason }));
  const map = settings.get("PSM3_MULTIRAIL_MAP");
  if (taken.length > 0 || !map) return { ...common, transport: "rdma", taken, rejected, pairing };
  return { ...common, transport: "unknown", rejected, faults: matchesNothing(context, map, "usable names or numbers") };
}

function nicFilter(pattern: string, units: string[]): ((name: string) => boolean) | undefined {
  if (/^\d+$/.test(pattern)) return (name) => name === units[Number(pattern)];
  const glob = globMatcher(pattern);
  return glob && ((name) => glob.test(name));
}

/** Without a usable adapter PSM3 turns to its sockets back end, in which PSM3_NIC names interfaces. */
function namesAnInterface(host: Host, isNamed: (name: string) => boolean): boolean {
  if (!host.interfaces) return portsOf(host).every(({ device }) => isNamed(device.name));
  return host.interfaces.some(({ name, up }) => name !== "lo" && up !== false && isNamed(name));
}

/** psm3_hfp_verbs_get_port_subnet: on Ethernet the first permitted RoCE v2 GID, IPv4 before IPv6. */
function address(place: HostPort, subnets: string, routed: boolean, rejected: RejectedPort[]): Nic | undefined {
  const { gids, gidsComplete, linkLayer } = place.port;
  if (linkLayer !== "ethernet") return { place, group: gids[0] && `InfiniBand ${gidPrefix(gids[0].gid)}` };
  const candidates = gids
    .filter(({ type, foreign }) => type !== "roce-v1" && !foreign)
    .map((gid) => ({ gid, subnet: subnetOfGid(place, gid), isIpv4: gidKind(gid.gid) === "ipv4" }))
    .filter(({ subnet }) => subnet === undefined || permitsSubnet(subnets, subnet));
  const best = candidates.find(({ isIpv4 }) => isIpv4) ?? candidates[0];
  if (!best) {
    if (!gidsComplete) return { place };
    const reason = subnets === NO_LINK_LOCAL ? "it has no routable RoCE v2 GID" : "PSM3_SUBNETS leaves it out";
    rejected.push({ place, why: subnets === NO_LINK_LOCAL ? "empty-gid" : "filtered", reason });
    return undefined;
  }
  const group = routed ? `routed ${best.isIpv4 ? "IPv4" : "IPv6"}` : best.subnet;
  return { place, gidIndex: best.gid.index, group, subnet: best.subnet };
}

function subnetOfGid(place: HostPort, { gid }: Gid): string | undefined {
  if (gidKind(gid) === "link-local") return "fe80::/64";
  const ip = gidAddress(gid);
  const own = interfacesOf(place)
    .flatMap(({ addresses = [] }) => addresses.flatMap((text) => parseSubnet(text) ?? []))
    .find((subnet) => inSubnet(ip, subnet));
  return own && formatSubnet(own);
}

/** psm3_allow_subnet: the first entry that matches decides. */
function permitsSubnet(list: string, subnet: string): boolean {
  const entry = list.split(",").find((text) => globMatcher(text.replace(/^\^/, ""))?.test(subnet));
  return entry !== undefined && !entry.startsWith("^");
}

function atSpeed(nics: Nic[], wanted: string, rejected: RejectedPort[]): Nic[] {
  if (wanted === "any") return nics;
  const fastest = Math.max(...nics.map(({ place }) => place.port.rateGbps ?? 0));
  return nics.filter(({ place }) => {
    const { rateGbps } = place.port;
    if (rateGbps === undefined) return true;
    const permitted = wanted === "max" ? rateGbps === fastest : globMatcher(wanted)?.test(String(rateGbps * 1000));
    const why = wanted === "max" ? "unsuitable" : "filtered";
    if (permitted === false) rejected.push({ place, why, reason: `PSM3_NIC_SPEED is ${wanted}` });
    return permitted !== false;
  });
}

function choose(nics: Nic[], value: (name: string) => string | undefined, units: string[], context: RankContext) {
  const first = { chosen: nics.slice(0, 1), pairing: "position", reason: "the first usable adapter by name" } as const;
  if (cInteger(value("MULTIRAIL") ?? "") > 0) {
    const map = value("MULTIRAIL_MAP");
    const chosen = map ? mapped(nics, map, units) : nics.toSorted(bySubnet);
    const reason = map ? "PSM3_MULTIRAIL_MAP names it" : "PSM3_MULTIRAIL takes all adapters, sorted by subnet";
    return { ...first, chosen, reason, passedOver: "PSM3_MULTIRAIL_MAP leaves it out" };
  }
  if (nics.some(({ group }) => group !== nics[0]?.group || group === undefined)) {
    return { ...first, passedOver: "with adapters on several subnets, all ranks take the first" };
  }
  if (/^p(acked)?$/i.test(value("NIC_SELECTION_ALG") ?? "")) {
    return { ...first, passedOver: "PSM3_NIC_SELECTION_ALG packs all ranks on the first" };
  }
  const { ports, ...choice } = roundRobin(
    nics.map(({ place }) => place),
    context,
  );
  return { ...choice, chosen: nics.filter(({ place }) => ports.includes(place)) };
}

function bySubnet(a: Nic, b: Nic): number {
  const bits = ({ subnet = "" }: Nic): bigint => parseSubnet(subnet)?.bits ?? 0n;
  return Number(bits(a) - bits(b));
}

/** Rails are `unit[:port][-address]`, joined by `,` into sets and by `;` into a list of sets. */
function mapped(nics: Nic[], map: string, units: string[]): Nic[] {
  const names = map.split(/[,;]/).map((rail) => rail.trim().replace(/(:\d+)?(-(\d+|any|all))?$/, ""));
  const devices = new Set(names.map((name) => (/^\d+$/.test(name) ? units[Number(name)] : name)));
  return [...devices].flatMap((name) => nics.filter(({ place }) => place.device.name === name));
}
