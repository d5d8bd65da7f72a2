import type { Cluster, Host } from "../../model/cluster.js";
import { unique } from "../../model/collections.js";
import { LIMITS, limitExceeded } from "../../model/limits.js";
import { mergeReadings } from "../readers/merge.js";
import type { Reading } from "../readers/output.js";
import type { FabricScan, Facts } from "../readers/reader.js";
import { assign } from "../readers/values.js";
import { isAnotherMachine, remember, type Share } from "./owners.js";
import { hostsInScans, markFabrics } from "./scans.js";

interface Member {
  /** Used as it is, unless other input has more to say of it. */
  saved?: Host;
  readings: Reading[];
  guids?: Map<string, string>;
}

/** Gathers the hosts of all input, by name. */
export class Roster {
  private readonly members = new Map<string, Member>();
  private readonly scans: FabricScan[] = [];
  private readonly cluster: Cluster = { schemaVersion: 1, hosts: [] };
  private readonly remarks: string[] = [];
  /** How many machines have gone by each name. */
  private readonly namesakes = new Map<string, number>();

  addSnapshot({ hosts, remarks = [], surveyedAt, measurements }: Cluster, source: string): void {
    assign(this.cluster, { surveyedAt, measurements });
    this.addRemarks(remarks);
    for (const host of hosts) {
      const member = this.member(host.name);
      if (member.saved || member.readings.length > 0) member.readings.push({ source, facts: factsOf(host) });
      else member.saved = host;
    }
  }

  addRemarks(remarks: readonly string[]): void {
    for (const remark of remarks) this.remarks.push(remark);
  }

  add({ host, guessed, readings }: Share): void {
    for (const reading of readings) {
      if (reading.facts.scan) this.scans.push(reading.facts.scan);
      else (guessed ? this.machineCalled(host, reading) : this.member(host)).readings.push(reading);
    }
  }

  finish(): Cluster {
    const hosts: Host[] = [];
    const settingsOnly: Host[] = [];
    for (const [name, { saved, readings }] of this.members) {
      const all = saved ? [{ source: "the snapshot", facts: factsOf(saved) }, ...readings] : readings;
      const host = saved && readings.length === 0 ? saved : mergeReadings(name, all);
      if (saved || shows(readings, (key) => key !== "files")) hosts.push(host);
      else if (host.files) settingsOnly.push(host);
      else this.addRemarks(host.remarks ?? []);
    }
    const found = hosts.length > 0 ? hosts : hostsInScans(this.scans);
    if (this.scans.length > 0) markFabrics(found, this.scans);
    const shared =
      found.length > 0 ? settingsOnly.filter(({ name, files }) => files?.some(({ path }) => path.includes(name))) : [];
    for (const { files = [] } of shared) this.shareSettings(found, files);
    this.cluster.hosts = [...found, ...settingsOnly.filter((host) => !shared.includes(host))];
    return assign(this.cluster, { remarks: this.remarks.length > 0 ? unique(this.remarks) : undefined });
  }

  /** A settings file given by itself stands for every host that has none of its own. */
  private shareSettings(hosts: readonly Host[], files: NonNullable<Host["files"]>): void {
    for (const file of files) {
      this.remarks.push(`${file.path} belongs to no host, and is taken to be on each that has no other`);
      for (const host of hosts) {
        const hasOwn = host.files?.some(({ name, scope }) => name === file.name && scope === file.scope);
        if (!hasOwn) host.files = [...(host.files ?? []), file];
      }
    }
  }

  /** People paste one host after another with nothing between them. The second becomes `NAME-2`. */
  private machineCalled(name: string, reading: Reading): Member {
    const number = this.namesakes.get(name) ?? 1;
    let member = this.member(number === 1 ? name : `${name}-${number}`);
    if (member.guids && isAnotherMachine(member.guids, [reading])) {
      this.namesakes.set(name, number + 1);
      member = this.member(`${name}-${number + 1}`);
      this.remarks.push(`${name} shows the same devices with other GUIDs, so it is read as several hosts`);
    }
    member.guids = remember(member.guids ?? new Map(), [reading]);
    return member;
  }

  private member(name: string): Member {
    const member = this.members.get(name) ?? { readings: [] };
    this.members.set(name, member);
    if (this.members.size > LIMITS.hosts) throw limitExceeded("hosts", "the input");
    return member;
  }
}

export function factsOf({ name, ...facts }: Host): Facts {
  return { deviceOrderGuessed: false, ...facts };
}

function shows(readings: readonly Reading[], counts: (key: string) => boolean): boolean {
  return readings.some(({ facts }) => Object.keys(facts).some((key) => key !== "remarks" && counts(key)));
}
