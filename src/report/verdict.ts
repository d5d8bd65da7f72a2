import type { BenchReport } from "../model/bench-report.js";
import { CAUSES } from "../model/causes.js";
import type { CheckReport } from "../model/check-report.js";
import { unique } from "../model/collections.js";
import type { ExplainReport } from "../model/explain-report.js";
import type { Finding } from "../model/finding.js";
import { foldHostsBriefly } from "../model/hostlist.js";
import type { ProbeReport } from "../model/probe-report.js";
import type { RunReport } from "../model/run-report.js";
import { count } from "../model/text.js";
import { tally } from "./text/findings.js";

export interface Verdict {
  tone: "error" | "warning" | "note" | "good";
  text: string;
}

/** The one line that an administrator reads first. */
export function checkVerdict({ findings, selections, stacks, rails }: CheckReport): Verdict {
  const hosts = count(selections.length, "host");
  const found = findings.length > 0 ? ` (${tally(findings)})` : "";
  const worst = findings[0]?.severity;
  const on = (transport: string): number => selections.filter((selection) => selection.transport === transport).length;
  if (rails.length === 0 && findings.some(({ cause }) => cause === "no-rdma-device") && worst !== "error") {
    return {
      tone: "warning",
      text: `NO RDMA: ${selections.length === 1 ? "this host has" : `these ${hosts} have`} no RDMA device.`,
    };
  }
  if (worst === "error") {
    return {
      tone: "error",
      text: `FAIL: ${stacks.length > 0 ? "this job will fail or hang" : `jobs will fail on some of ${hosts}`}${found}.`,
    };
  }
  if (stacks.length > 0 && on("tcp") > 0)
    return { tone: "warning", text: `SLOW: this job will use TCP on ${on("tcp")} of ${hosts}${found}.` };
  if (worst === "warning")
    return { tone: "warning", text: `WARNING: no certain failure on ${hosts}, but see below${found}.` };
  if (on("unknown") > 0)
    return {
      tone: "note",
      text: `UNKNOWN: no fault found, but too little is known of ${on("unknown")} of ${hosts}${found}.`,
    };
  const used = rails.filter(({ members }) =>
    members.some(({ taken, state }) => (stacks.length > 0 ? taken : state === "active")),
  );
  const subject = stacks.length > 0 ? "this job will use RDMA" : "no fault found";
  return { tone: "good", text: `OK: ${subject} on ${hosts} and ${count(used.length, "rail")}${found}.` };
}

/** What was measured, then what was found. */
function measured(text: string, findings: readonly Finding[], complete: boolean): Verdict {
  const worst = (["error", "warning"] as const).find((tone) => findings.some(({ severity }) => severity === tone));
  return {
    tone: worst ?? (complete ? "good" : "note"),
    text: findings.length > 0 ? `${text} ${tally(findings)}.` : text,
  };
}

export function probeVerdict({ links, findings }: ProbeReport): Verdict {
  if (links.length === 0) return measured("No link was tested.", findings, false);
  const passed = links.filter(({ ok }) => ok).length;
  const share = passed === links.length ? "All" : `${passed.toLocaleString("en-US")} of`;
  return measured(`${share} ${count(links.length, "link")} carried data.`, findings, passed === links.length);
}

export function benchVerdict({ runs, findings }: BenchReport): Verdict {
  if (runs.length === 0) return measured("Nothing was timed.", findings, false);
  const benchmarks = count(unique(runs.map(({ benchmark }) => benchmark)).length, "benchmark");
  const hosts = count(unique(runs.flatMap((run) => run.hosts)).length, "host");
  return measured(`Timed ${benchmarks} on ${hosts}.`, findings, true);
}

export function explainVerdict({ diagnoses: [best] }: ExplainReport): Verdict {
  // A log without a known message proves nothing, so its tone is never good.
  if (!best) return { tone: "note", text: "The log shows no known failure." };
  const where = best.hosts.length > 0 ? ` (${foldHostsBriefly(best.hosts, 40)})` : "";
  return { tone: best.severity, text: `${best.confidence.toUpperCase()}: ${CAUSES[best.cause].title}${where}.` };
}

export function runVerdict({ launched, status, signal, stop, traffic, check }: RunReport): Verdict {
  if (!launched) return { tone: "error", text: `${check ? `${checkVerdict(check).text} ` : ""}Not launched.` };
  if (stop) return { tone: "error", text: "The job was stopped." };
  if (signal) return { tone: "error", text: `The job was ended by ${signal}.` };
  if (status !== 0) return { tone: "error", text: `The job failed with status ${status}.` };
  return traffic?.transport === "tcp"
    ? { tone: "warning", text: "The job succeeded, but the RDMA ports stayed idle." }
    : { tone: "good", text: "The job succeeded." };
}
