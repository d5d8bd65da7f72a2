import { append, groupBy, unique } from "./collections.js";
import type { Fault, Finding, Severity } from "./finding.js";
import { foldHostsBriefly } from "./hostlist.js";

const SEVERITY_ORDER: Record<Severity, number> = { error: 0, warning: 1, note: 2 };
const MOST_EVIDENCE_LINES = 6;

export interface HostFault {
  host: string;
  fault: Fault;
}

/** One finding for all hosts whose fault reads the same. Each line of evidence is headed by the hosts that show it. */
export function mergeFaults(faults: Iterable<HostFault>): Finding[] {
  const groups = groupBy(faults, ({ fault }) => `${fault.cause} ${fault.severity} ${fault.message} ${fault.fix}`);
  return [...groups.values()].flatMap((group) => {
    const [first] = group;
    if (!first) return [];
    const hostsByLine = new Map<string, string[]>();
    for (const { host, fault } of group) for (const line of fault.evidence) append(hostsByLine, line, host);
    const ports = unique(group.flatMap(({ fault }) => fault.ports ?? []));
    const hosts = unique(group.map(({ host }) => host));
    return { ...first.fault, hosts, evidence: evidenceByHosts(hostsByLine), ...(ports.length > 0 && { ports }) };
  });
}

/** Lines such as `node[01-04]: mlx5_0:1 is DOWN`, cut to the few that a reader needs. */
export function evidenceByHosts(hostsByLine: Iterable<readonly [string, readonly string[]]>): string[] {
  const all = [...hostsByLine];
  const shown = all.slice(0, MOST_EVIDENCE_LINES).map(([line, hosts]) => `${foldHostsBriefly(unique(hosts))}: ${line}`);
  return all.length > shown.length ? [...shown, `and ${all.length - shown.length} more like these`] : shown;
}

export function worstFirst(findings: readonly Finding[]): Finding[] {
  return findings.toSorted((a, b) => SEVERITY_ORDER[a.severity] - SEVERITY_ORDER[b.severity]);
}

/** Whether the findings make a command exit with status 1. */
export function fails(findings: readonly Finding[], strict = false): boolean {
  return findings.some(({ severity }) => severity === "error" || (strict && severity === "warning"));
}
