import { formatSubnet, parseSubnet } from "../../model/address.js";
import type { Cluster, Host, Library } from "../../model/cluster.js";
import { groupBy, unique } from "../../model/collections.js";
import { foldHosts, foldHostsBriefly } from "../../model/hostlist.js";
import { describeGid, type HostPort, ipv4AddressesOf, mtuOf, portsOf } from "../../model/ports.js";
import { STACK_TITLES } from "../../model/stack-names.js";
import { count, listSome } from "../../model/text.js";
import { paragraphs, table, wrap } from "./layout.js";
import type { Style } from "./style.js";

const GROUPS_SHOWN = 4;
const NOTICES_SHOWN = 6;
const HEADINGS = ["port", "state", "link", "Gb/s", "MTU", "interface", "network"];

/** Hosts that differ only in their own addresses are shown once. `--verbose` shows each host in full. */
export function renderSurvey({ hosts, remarks = [] }: Cluster, style: Style, savedAs?: string): string {
  const reached = hosts.filter(({ unreachable }) => !unreachable);
  const described = reached.map((host) => ({ name: host.name, lines: describeHost(host, style.verbose) }));
  const groups = largestFirst(groupBy(described, ({ lines }) => lines.join("\n")));
  const shown = style.verbose ? groups : groups.slice(0, GROUPS_SHOWN);
  const hidden = groups.slice(shown.length).flatMap(([, members]) => members.map(({ name }) => name));
  const fold = (names: string[]): string => (style.verbose ? foldHosts(names) : foldHostsBriefly(names));
  return paragraphs(
    wrap(surveySummary(hosts, reached, savedAs)).map(style.strong),
    ...shown.map(([text, members]) => [...wrap(fold(members.map(({ name }) => name))).map(style.strong), text]),
    hidden.length > 0 ? wrap(`Unlike these: ${fold(hidden)}. --verbose shows all.`) : [],
    someOf([...noticesOf(hosts, fold), ...remarks], style).flatMap((notice) => wrap(notice, "- ")),
  );
}

export function noticesOf(hosts: readonly Host[], fold: (names: string[]) => string): string[] {
  return [
    ...byText(hosts, ({ name, unreachable }) => (unreachable ? [`not reached: ${anyHost(unreachable, name)}`] : [])),
    ...byText(hosts, (host) => host.remarks ?? []),
  ].map(([text, names]) => `${fold(names)}: ${text}`);
}

export function surveySummary(hosts: readonly Host[], reached: readonly Host[], savedAs?: string): string {
  const ports = reached.flatMap(({ devices }) => devices.flatMap((device) => device.ports));
  const active = ports.filter(({ state }) => state === "active").length;
  const lost = hosts.length - reached.length;
  const who = count(hosts.length, "host") + (lost > 0 ? `, ${lost} not reached` : "");
  const what =
    ports.length > 0
      ? `${count(ports.length, "RDMA port")}, ${active.toLocaleString("en-US")} active`
      : "no RDMA ports seen";
  return `${who}; ${what}.${savedAs === undefined ? "" : ` Saved as ${savedAs}.`}`;
}

function largestFirst<T>(groups: Map<string, T[]>): [string, T[]][] {
  return [...groups].sort((a, b) => b[1].length - a[1].length);
}

function byText(hosts: readonly Host[], textsOf: (host: Host) => string[]): [string, string[]][] {
  const mentions = hosts.flatMap((host) => textsOf(host).map((text) => ({ text, name: host.name })));
  const groups = largestFirst(groupBy(mentions, ({ text }) => text));
  return groups.map(([text, members]) => [text, members.map(({ name }) => name)]);
}

/** ssh's complaints name the host, which would keep equal ones apart. */
function anyHost(reason: string, name: string): string {
  return reason.replaceAll(` ${name}:`, ":").replaceAll(` ${name} `, " ");
}

function someOf(notices: string[], { verbose }: Style): string[] {
  if (verbose || notices.length <= NOTICES_SHOWN) return notices;
  return [...notices.slice(0, NOTICES_SHOWN), `and ${notices.length - NOTICES_SHOWN} more; --verbose shows all`];
}

function describeHost(host: Host, verbose: boolean): string[] {
  const ports = portsOf(host);
  const rows = ports.length > 0 ? table([HEADINGS, ...ports.map((place) => portRow(place, verbose))]) : [];
  const gids = ports.flatMap(({ name, port }) =>
    verbose ? port.gids.map((gid) => [name, `GID ${gid.index}`, describeGid(gid), gid.netdev ?? ""]) : [],
  );
  return [
    ...[...rows, ...table(gids)].map((row) => `  ${row}`),
    ...hostFacts(host, verbose).flatMap(([label, text]) => (text ? wrap(text, `  ${label}:`.padEnd(12)) : [])),
  ];
}

export function hostFacts(host: Host, verbose: boolean): [label: string, text: string | undefined][] {
  const ports = portsOf(host);
  const adapters = host.devices.map(({ driver, firmware }) => [driver, firmware].filter(Boolean).join(" "));
  return [
    ["RDMA", ports.length > 0 ? undefined : host.devicesComplete ? "no devices" : "no devices seen"],
    ["adapters", listSome(unique(adapters).filter(Boolean))],
    ["system", [host.kernel && `Linux ${host.kernel}`, host.ofed].filter(Boolean).join(", ")],
    ["memlock", memlock(host)],
    ["GPUs", host.gpus?.length ? `${host.gpus.length}, peer memory: ${host.peerMemory ?? "not seen"}` : undefined],
    ["stacks", host.libraries?.map((library) => describeLibrary(library, verbose)).join(", ")],
    ["files", host.files?.map(({ name, path }) => (verbose ? path : name)).join(", ")],
    [
      "settings",
      Object.entries(host.env ?? {})
        .map(([name, value]) => `${name}=${value}`)
        .join(" "),
    ],
  ];
}

export function portRow(place: HostPort, verbose: boolean): string[] {
  const { name, port, device } = place;
  const ethernet = device.transport === "iwarp" ? "iWARP" : "RoCE";
  const link = { infiniband: "IB", ethernet, unknown: "" }[port.linkLayer];
  const cells = [port.state.toUpperCase(), link, port.rateGbps, mtuOf(place), port.netdev, network(place, verbose)];
  return [name, ...cells.map((cell) => String(cell || "-"))];
}

function network(place: HostPort, verbose: boolean): string | undefined {
  const [address] = ipv4AddressesOf(place) ?? [];
  const subnet = address && parseSubnet(address);
  if (!subnet) return place.port.smLid ? `SM LID ${place.port.smLid}` : undefined;
  // A subnet so small belongs to one link of a routed fabric, so it would set every host apart.
  return verbose ? address : subnet.prefixLength >= 30 ? `own /${subnet.prefixLength}` : formatSubnet(subnet);
}

function memlock({ limits }: Host): string | undefined {
  const bytes = limits?.memlockBytes;
  return typeof bytes === "number" ? `${Math.floor(bytes / 1024).toLocaleString("en-US")} KiB` : bytes;
}

function describeLibrary({ stack, version, path }: Library, verbose: boolean): string {
  return [STACK_TITLES[stack], version, verbose && path && `(${path})`].filter(Boolean).join(" ");
}
