import { drainList } from "../commands/check.js";
import type { CheckReport } from "../model/check-report.js";
import type { Finding } from "../model/finding.js";
import { foldHostsBriefly } from "../model/hostlist.js";
import { printable } from "../model/text.js";

/** `HOST REASON` lines for a shell's `read`. Errors that drain nothing go to standard error. */
export function printDrainList(report: CheckReport): void {
  const { faulty, isShared } = drainList(report);
  const drained = isShared ? new Map<string, Finding>() : faulty;
  for (const [host, finding] of drained) process.stdout.write(line(`${host} ${reason(finding)}`));
  for (const finding of report.findings) {
    const spared = finding.severity === "error" ? finding.hosts.filter((host) => !drained.has(host)) : [];
    if (spared.length === 0) continue;
    const why = isShared && faulty.has(spared[0] ?? "") ? "as most hosts are at fault" : "as the node may be sound";
    process.stderr.write(line(`wireup: not draining ${foldHostsBriefly(spared)}, ${why}: ${reason(finding)}`));
  }
}

function reason({ cause, message }: Finding): string {
  return `${cause}: ${message}`;
}

function line(text: string): string {
  return `${printable(text.replace(/\s+/g, " "))}\n`;
}
