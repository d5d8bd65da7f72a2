export { CAUSES, type CauseId } from "./model/causes.js";
export type { CheckReport, Selection } from "./model/check-report.js";
export type { Cluster, Host } from "./model/cluster.js";
export { UsageError } from "./model/errors.js";
export type { Finding } from "./model/finding.js";
export { expandHosts, foldHosts } from "./model/hostlist.js";
export type { Plan } from "./model/plan.js";
