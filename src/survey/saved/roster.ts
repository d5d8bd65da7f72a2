import type { Cluster, Host, SettingsFile } from "../../model/cluster.js";
import { unique } from "../../model/collections.js";
import { LIMITS, limitExceeded } from "../../model/limits.js";
import { assign, nonEmpty } from "../fields.js";
import type { Reading } from "../readers/output.js";
import type { FabricScan, Facts } from "../readers/reader.js";
import { mergeReadings } from "./merge.js";
import { isAnotherMachine, remember, type Share, showsHost } from "./owners.js";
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
  private readonly common: SettingsFile[] = [];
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

  add({ host, guessed, readings, common = [] }: Share): void {
    this.common.push(...common);
    for (const reading of readings) {
      if (reading.facts.scan) this.scans.push(reading.facts.scan);
      else (guessed ? this.machineCalled(host, reading) : this.member(host)).readings.push(reading);
    }
  }

  finish(): Cluster {
    let hosts: Host[] = [];
    for (const [name, { saved, readings }] of this.members) {
      const all = saved ? [{ source: "the snapshot", facts: factsOf(saved) }, ...readings] : readings;
      if (saved && readings.length === 0) hosts.push(saved);
      else if (all.some(showsHost)) hosts.push(mergeReadings(name, all));
      else this.addRemarks(readings.flatMap(({ facts }) => facts.remarks ?? []));
    }
    if (hosts.length === 0) hosts = hostsInScans(this.scans);
    if (this.scans.length > 0) markFabrics(hosts, this.scans);
    if (hosts.length > 0) this.shareSettings(hosts);
    else if (this.common.length > 0) hosts = [{ name: "settings", devices: [], files: this.common }];
    return assign(this.cluster, { hosts, remarks: nonEmpty(unique(this.remarks)) });
  }

  /** A settings file given by itself stands for every host that has none of its own. */
  private shareSettings(hosts: readonly Host[]): void {
    for (const file of this.common) {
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

function factsOf({ name, ...facts }: Host): Facts {
  return { deviceOrderGuessed: false, ...facts };
}
