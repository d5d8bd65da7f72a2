import { checked, planned } from "./check.js";
import { serious } from "./outcomes.js";

/** A check in brief, with one rank a host unless told otherwise. `uses` has each host's ports, or its transport. */
export function verdict(cluster, stacks, env = {}, more = {}) {
  const job = { ranksPerHost: 1, ...more };
  const summary = (changes) => {
    const report = checked(cluster, stacks, env, { ...job, changes });
    const uses = report.selections.map(({ transport, ports }) => (transport === "rdma" ? ports.join() : transport));
    return { report, path: report.choices[0].path, findings: serious(report.findings), uses, plan: changes };
  };
  return { ...summary(), planned: () => summary(planned(cluster, stacks, env, job)) };
}
