import type { CheckReport } from "../model/check-report.js";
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
