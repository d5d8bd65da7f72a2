import type { Cluster, Host } from "../model/cluster.js";
import type { Job } from "../model/job.js";
import { inAllocation } from "../remote/index.js";
import { jobLines } from "../survey/collector/job-lines.js";
import { surveyHosts } from "../survey/live/survey.js";
import { type LiveOptions, liveTarget } from "./live-target.js";

type Options = LiveOptions & { onProgress?(done: number, total: number): void };

export async function surveyLive(options: Options, job: Job): Promise<Cluster> {
  const surveyedAt = new Date().toISOString();
  const hosts = await survey(options, job);
  const chosenByJob = !options.via && options.exec === undefined;
  if (chosenByJob && job.underSlurm && !inAllocation() && hosts.every(({ unreachable }) => unreachable)) {
    // A full queue is no fault of the hosts.
    const remarks = [`Slurm started no survey (${hosts[0]?.unreachable}), so the hosts were asked by ssh`];
    const bySsh = await survey({ ...options, via: "ssh" }, job);
    return { schemaVersion: 1, surveyedAt, hosts: bySsh.map((host) => asRanksSeeIt(host, job)), remarks };
  }
  return { schemaVersion: 1, surveyedAt, hosts: hosts.map((host) => asRanksSeeIt(host, job)) };
}

async function survey(options: Options, job: Job): Promise<Host[]> {
  const sharesFiles = options.exec === undefined && !job.container;
  return surveyHosts({
    ...(await liveTarget(options, job)),
    prefix: job.container?.prefix ?? [],
    jobLines: [
      ...jobLines(job, { folder: process.cwd(), env: process.env, sharesFiles }),
      ...(options.countTraffic ? ["count_traffic=1"] : []),
    ],
    onProgress: options.onProgress,
  });
}

/** The limits of an ssh login say nothing about ranks that Slurm starts. */
function asRanksSeeIt(host: Host, job: Job): Host {
  if (!job.underSlurm || host.collectedVia !== "ssh" || !host.limits) return host;
  const { limits: _, ...rest } = host;
  return {
    ...rest,
    remarks: [...(host.remarks ?? []), "limits were not checked: ssh does not show those of a Slurm job"],
  };
}
