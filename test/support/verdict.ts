// Runs check and plan on hosts in memory, for a job given by its variables alone.
import { check } from "../../src/check/check.js";
import { bareJob } from "../../src/model/job.js";
import { parseStackSpec } from "../../src/model/stack-spec.js";
import { plan } from "../../src/plan/plan.js";
import { serious } from "./outcomes.js";

/** `stacks` is a list such as `mpich@4.3 libfabric`. `uses` has one entry for each host: its ports, or its transport. */
export function verdict(cluster, stacks, env = {}, { ranksPerHost = 1, command = [] } = {}) {
  const settings = Object.entries(env).map(([name, value]) => ({ name, value, source: "command", reach: "all" }));
  const job = { ...bareJob(), settings, ranksPerHost, command };
  const options = { stacks: stacks.split(" ").map(parseStackSpec) };
  const summary = (report) => ({
    report,
    path: report.choices[0].path,
    findings: serious(report.findings),
    uses: report.selections.map(({ transport, ports }) => (transport === "rdma" ? ports.join() : transport)),
  });
  return {
    ...summary(check(cluster, job, options)),
    /** The same under the plan that wireup works out. */
    planned() {
      const changes = plan(cluster, job, options);
      return { ...summary(check(cluster, job, { ...options, changes })), plan: changes };
    },
  };
}
