import { Fabric } from "../fabric/fabric.js";
import type { Cluster, Host } from "../model/cluster.js";
import { unique } from "../model/collections.js";
import type { Finding } from "../model/finding.js";
import { foldFindings, mergeFaults, worstFirst } from "../model/findings.js";
import type { Job } from "../model/job.js";
import type { Link } from "../model/measurements.js";
import type { Changes } from "../model/plan.js";
import type { Prediction } from "../model/prediction.js";
import type { Site } from "../model/site.js";
import { withAccepted } from "../model/site-policy.js";
import { STACK_TITLES, type StackName } from "../model/stack-names.js";
import type { StackSpec } from "../model/stack-spec.js";
import { applyRules } from "../rules/index.js";
import { perHost, sceneOf } from "../rules/scene.js";
import { STACKS } from "../stacks/index.js";
import type { HostOutcome, RankContext, Stack } from "../stacks/stack.js";
import { predictAnyProgram } from "./any-program.js";
import { chooseStacks } from "./choose-stacks.js";
import { contextBuilder } from "./contexts.js";
import { type JobHosts, jobHostsOf } from "./job-hosts.js";
import { settle } from "./settle.js";
import { judgeVariables } from "./variables.js";

/** What stays the same while the planner tries settings. */
export interface Case extends JobHosts {
  job: Job;
  specs: readonly StackSpec[];
  stacks: StackName[];
  site: Site;
  /** Those that answered. */
  hosts: Host[];
  fabric: Fabric;
  /** What a saved probe measured. */
  links: readonly Link[];
}

export interface StackOutcome {
  /** Absent when the cluster is judged alone. */
  stack: Stack | undefined;
  /** The stack and the layers below it. */
  layers: StackName[];
  outcomes: HostOutcome[];
}

export interface Judgement {
  /** The first carries the bulk of the traffic. */
  byStack: StackOutcome[];
  findings: Finding[];
}

export function caseOf(cluster: Cluster, job: Job, specs: readonly StackSpec[], site: Site): Case {
  const jobHosts = jobHostsOf(cluster, job);
  const hosts = [...jobHosts.placed.keys()].filter(({ unreachable }) => unreachable === undefined);
  const fabric = new Fabric({ hosts, measurements: cluster.measurements }, site.rails);
  return {
    ...jobHosts,
    job,
    specs,
    site,
    hosts,
    fabric,
    links: cluster.measurements?.links ?? [],
    stacks: chooseStacks(hosts, job, specs),
  };
}

export function judge(subject: Case, changes?: Changes): Judgement {
  const { job, specs, hosts, placed, unseen } = subject;
  const contextOf = contextBuilder({
    job,
    specs,
    changes,
    hostCount: Math.max(placed.size + unseen.length, job.hosts.length),
  });
  const contexts = hosts.map((host) => contextOf(host, placed.get(host)));
  const stacks = subject.stacks.length > 0 ? subject.stacks.map((name) => STACKS[name]) : [undefined];
  const byStack = stacks.map((stack) => predictAll(stack, contexts, subject.site));
  const findings = byStack.flatMap((outcome, rank) => {
    const found = judgeStack(subject, outcome);
    return rank === 0 ? found : found.map(asSideChannel);
  });
  findings.push(...judgeVariables(contexts, unique(byStack.flatMap(({ layers }) => layers))));
  const relevant = isOnOneHost(subject) ? findings.map(withinOneHost) : findings;
  return {
    byStack,
    findings: worstFirst(withAccepted(subject.site, foldFindings([...unreachableHosts(subject), ...relevant]))),
  };
}

function predictAll(stack: Stack | undefined, contexts: readonly RankContext[], site: Site): StackOutcome {
  const predictions = settle(
    contexts.map((context) => (stack ? predictOnHost(stack, context) : predictAnyProgram(context.host, site))),
  );
  const outcomes = contexts.flatMap((context, at) => (predictions[at] ? { context, prediction: predictions[at] } : []));
  const layers = new Set(stack && [stack.name]);
  for (const outcome of outcomes) for (const layer of stack?.layers?.(outcome) ?? []) layers.add(layer);
  return { stack, layers: [...layers], outcomes };
}

/** A library that finds no port may only have been shown too few of them. */
function predictOnHost(stack: Stack, context: RankContext): Prediction {
  const prediction = stack.predict(context);
  const { host } = context;
  const foundNothing = prediction.transport !== "rdma" && !prediction.rdmaSettings;
  const sawNoCandidate = prediction.rejected.every(({ why }) => why === "filtered");
  if (host.devicesComplete || !foundNothing || !sawNoCandidate) return prediction;
  const reason = "the input does not list every device";
  return { ...prediction, transport: "unknown", reason, faults: [], assumptions: [`The choice of ports: ${reason}.`] };
}

function judgeStack({ job, fabric, site, links }: Case, { stack, layers, outcomes }: StackOutcome): Finding[] {
  const predictions = outcomes.map(({ prediction }) => prediction);
  const ranks = new Map(outcomes.map(({ context }) => [context.host, context.localRanks]));
  const own = [...perHost(predictions, ({ faults }) => faults), ...(stack?.compare?.(outcomes) ?? [])];
  const library = stack ? STACK_TITLES[stack.name] : "A job";
  const totalRanks = outcomes[0]?.context.totalRanks;
  return applyRules(
    sceneOf({
      job,
      fabric,
      site,
      links,
      stacks: layers,
      library,
      predictions,
      localRanks: (host) => ranks.get(host),
      totalRanks,
    }),
    own,
  );
}

/** Beside NCCL, MPI usually only starts the ranks, and sending that over TCP is common practice. */
function asSideChannel(finding: Finding): Finding {
  return finding.cause === "tcp-fallback" ? { ...finding, severity: "note" } : finding;
}

function isOnOneHost({ job, hosts, placed }: Case): boolean {
  if (job.hosts.length > 0) return job.hosts.length === 1;
  const startsRanksHere = job.launcher !== "none" && job.launcher !== "torchrun" && job.launcher !== "srun";
  return startsRanksHere && placed.size === 1 && hosts[0]?.collectedVia === "local";
}

/** Ranks of one host talk through shared memory, so the network's faults are worth knowing and no more. */
function withinOneHost(finding: Finding): Finding {
  if (finding.cause === "shm-too-small" || finding.cause === "unknown-variable" || finding.severity === "note")
    return finding;
  const consequence = `This job stays on one host. On several: ${finding.consequence}`;
  return { ...finding, consequence, severity: finding.severity === "error" ? "warning" : "note" };
}

function unreachableHosts({ placed }: Case): Finding[] {
  return mergeFaults(
    [...placed.keys()].flatMap(({ name, unreachable }) =>
      unreachable === undefined
        ? []
        : {
            host: name,
            fault: {
              cause: "launcher-failure",
              severity: "error",
              message: "The survey got no answer.",
              evidence: [unreachable.replaceAll(name, "HOST")],
              consequence:
                "Nothing is known of these hosts, and a launcher that takes the same way to them fails or hangs.",
              fix: "See that they are up and let you in without a prompt, or leave them out.",
              // A refused login is no reason to drain a node.
              blame: "job",
            },
          },
    ),
  );
}
