import type { BenchReport } from "./bench-report.js";
import type { CausesReport } from "./causes-report.js";
import type { CheckReport } from "./check-report.js";
import type { Cluster } from "./cluster.js";
import type { DiffReport } from "./diff-report.js";
import type { ExplainReport } from "./explain-report.js";
import type { Plan } from "./plan.js";
import type { ProbeReport } from "./probe-report.js";
import type { RunReport } from "./run-report.js";

/** What any command returns. All but the snapshot name their command. */
export type Report =
  Cluster | CheckReport | Plan | ProbeReport | RunReport | ExplainReport | BenchReport | DiffReport | CausesReport;
