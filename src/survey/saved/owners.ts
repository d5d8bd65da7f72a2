// Decides which host each reading belongs to.
import { unique } from "../../model/collections.js";
import { shortHostName } from "../../model/hostlist.js";
import type { Reading } from "../readers/output.js";
import { readSysfs } from "../sysfs/index.js";
import type { Folder, Part } from "./intake.js";
import { hostNamedBy } from "./layout.js";

export interface Share {
  host: string;
  /** The name is only that of a file or folder, or a prompt's, so another machine may go by it too. */
  guessed: boolean;
  readings: Reading[];
}

export function sharesOf(path: string, { files, sys }: Folder): Share[] {
  if (path === "" || (sys.files.size === 0 && holdsSeveralHosts(files))) {
    return files.flatMap(({ stem, parts }) => shareOut(parts, stem, /\d/.test(stem)));
  }
  const parts = files.flatMap((file) => file.parts);
  if (sys.files.size > 0) {
    parts.unshift({ hosts: [], byPrompt: false, readings: [{ source: "sysfs", facts: readSysfs(sys) }] });
  }
  return shareOut(parts, hostNamedBy(path), true);
}

/** `binding`: the name of the file or folder beats a lone prompt's, which `paste.txt` should not. */
function shareOut(parts: readonly Part[], name: string, binding: boolean): Share[] {
  const prompted = unique(parts.flatMap(({ hosts, byPrompt }) => (byPrompt ? hosts : [])).map(shortHostName));
  const [lone] = prompted.length === 1 ? prompted : [];
  const own = lone && (!binding || name.includes(lone)) ? lone : name;
  const shares = parts.flatMap(({ hosts, byPrompt, readings }): Share[] => {
    if (hosts.length === 0 || (byPrompt && lone)) return [{ host: own, guessed: true, readings }];
    return hosts.map((host) => ({ host: byPrompt ? shortHostName(host) : host, guessed: byPrompt, readings }));
  });
  if (!lone || lone === own) return shares;
  return [{ host: own, guessed: true, readings: [{ source: "the prompt", facts: { hostname: lone } }] }, ...shares];
}

/** A file for each host, as `clush --outdir` leaves them, shows the same device with other GUIDs in each. */
function holdsSeveralHosts(files: Folder["files"]): boolean {
  const guids = new Map<string, string>();
  const unlabelled = files.map(({ parts }) =>
    parts.flatMap((part) => (part.hosts.length === 0 || part.byPrompt ? part.readings : [])),
  );
  if (
    unlabelled.some((readings, at) => at > 0 && isAnotherMachine(remember(guids, unlabelled[at - 1] ?? []), readings))
  )
    return true;
  const kinds = files.map(({ stem }, at) => `${stem.replace(/\d+/g, "0")} ${unlabelled[at]?.[0]?.source}`);
  return files.length > 1 && unique(kinds).length === 1 && !/^(?:ip|ib|mlx|rdma)/.test(files[0]?.stem ?? "");
}

/** Adds the node GUID of each device. */
export function remember(guids: Map<string, string>, readings: readonly Reading[]): Map<string, string> {
  for (const { facts } of readings) {
    for (const { name, nodeGuid } of facts.devices ?? []) if (nodeGuid) guids.set(name, nodeGuid);
  }
  return guids;
}

/** Devices of known names, but none of the known adapters. One replaced or renamed adapter is only a conflict. */
export function isAnotherMachine(guids: ReadonlyMap<string, string>, readings: readonly Reading[]): boolean {
  const theirs = remember(new Map(), readings);
  const known = new Set(guids.values());
  return [...theirs.keys()].some((name) => guids.has(name)) && ![...theirs.values()].some((guid) => known.has(guid));
}
