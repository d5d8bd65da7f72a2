import { hostname } from "node:os";
import { readCommand } from "../launch/command.js";
import { unique } from "../model/collections.js";
import { UsageError } from "../model/errors.js";
import { expandHosts, shortHostName } from "../model/hostlist.js";
import { bareJob, type Job } from "../model/job.js";
import { LIMITS, limitExceeded } from "../model/limits.js";
import { isStackVariable } from "../model/stack-names.js";
import * as remote from "../remote/index.js";
import { readText } from "./files.js";

export interface LiveOptions {
  hosts?: string;
  hostfile?: string;
  via?: "ssh" | "srun" | "local";
  /** A command template, such as `kubectl exec -i {host} --`. */
  exec?: string;
  fanout?: number;
  /** Seconds for each host. */
  timeout?: number;
  /** Also read how many packets each port has sent. */
  countTraffic?: boolean;
  /** Passes over libraries and settings files, which take most of a survey's time. */
  hardwareOnly?: boolean;
}

export interface LiveTarget {
  /** Each once. */
  hosts: string[];
  transport: remote.Transport;
  fanout: number;
  timeoutSeconds: number;
}

const LONGEST_CONNECT_SECONDS = 30;

/** The hosts to work on, and the way to them that the job's launcher would take. */
export async function liveTarget(options: LiveOptions, job: Job = bareJob()): Promise<LiveTarget> {
  if (options.hosts !== undefined && options.hostfile !== undefined)
    throw new UsageError("give --hosts or --hostfile, not both");
  if (options.via && options.exec !== undefined) throw new UsageError("give --via or --exec, not both");
  const named = await namedHosts(options, job);
  if (named.length === 0 && options.exec?.includes("{host}")) {
    throw new UsageError("--exec needs --hosts or --hostfile to fill in {host}");
  }
  const hosts = named.length > 0 ? named : [shortHostName(hostname())];
  for (const host of hosts) remote.checkHostName(host);
  if (hosts.length > 1 && options.exec?.includes("{host}") === false) {
    throw new UsageError("--exec needs {host} in its template to reach several hosts");
  }
  if (hosts.length > 1 && options.via === "local") throw new UsageError("--via local reaches only one host, this one");
  const timeoutSeconds = options.timeout ?? 60;
  const via = options.via ?? (named.length === 0 ? "local" : undefined);
  const transport = transportFor({ ...options, via }, job, hosts, Math.min(timeoutSeconds, LONGEST_CONNECT_SECONDS));
  return { hosts, transport: withoutJobSettings(transport, job), fanout: options.fanout ?? 64, timeoutSeconds };
}

async function namedHosts({ hosts, hostfile, via }: LiveOptions, job: Job): Promise<string[]> {
  if (hosts !== undefined) return someHosts(expandHosts(hosts), "--hosts");
  if (hostfile !== undefined) return someHosts(hostsInFile(await readText(hostfile), hostfile), hostfile);
  if (via === "local") return [];
  if (job.hosts.length > 0) return unique(job.hosts.map(({ name }) => name));
  return job.pid === undefined ? unique(remote.allocatedHosts()) : [];
}

function someHosts(names: string[], source: string): string[] {
  if (names.length === 0) throw new UsageError(`${source} names no host`);
  return unique(names);
}

/** Takes any launcher's host file: slot counts and other options are passed over. */
function hostsInFile(text: string, path: string): string[] {
  if (text.includes("\0")) throw new UsageError(`${path} is not UTF-8 text`);
  const hosts = new Set<string>();
  for (const line of text.split(/[\r\n]+/)) {
    const words = line
      .replace(/#.*|(^|\s)\/\/.*|\s[\w-]+\s*=.*/, "")
      .replace(/(^|\s)([^\s:]+):\d+(:\w+){0,2}\s*$/, "$1$2");
    for (const host of expandHosts(words)) hosts.add(host);
    if (hosts.size > LIMITS.hosts) throw limitExceeded("hosts", path);
  }
  return [...hosts];
}

function transportFor({ via, exec }: LiveOptions, job: Job, hosts: string[], connectSeconds: number): remote.Transport {
  if (exec !== undefined) return remote.execTransport(exec);
  if (via === "local") return remote.localTransport();
  if (via === "srun" || (!via && startsThroughSlurm(job, hosts))) return remote.srunTransport(srunOptions(job));
  const ssh = remote.sshTransport(connectSeconds);
  if (via === "ssh") return ssh;
  // With no launcher to imitate, this host is asked like its peers, so that their limits compare.
  const forksLocally = job.launcher !== "none" || job.pid !== undefined || hosts.length === 1;
  const here = shortHostName(hostname());
  return remote.localWhere((host) => isLoopback(host) || (forksLocally && shortHostName(host) === here), ssh);
}

function isLoopback(host: string): boolean {
  return host === "localhost" || host === "127.0.0.1";
}

function startsThroughSlurm(job: Job, hosts: readonly string[]): boolean {
  if (job.launcher !== "none") return job.underSlurm;
  const allocated = new Set(remote.allocatedHosts());
  return job.pid === undefined && hosts.every((host) => allocated.has(host));
}

/** The job's own options that decide its limits and environment and, outside an allocation, its admission. */
function srunOptions(job: Job): string[] {
  const wanted = ["propagate", "jobid", "het-group"];
  if (!remote.inAllocation()) wanted.push("partition", "account", "qos", "reservation", "clusters");
  const own = job.launcher === "srun" ? (readCommand(job.command, "srun").groups[0]?.options ?? []) : [];
  const words = own.flatMap(({ name, values: [value = ""], at, length }) => {
    if (name !== "export") return wanted.includes(name) ? job.command.slice(at, at + length) : [];
    const paths = value.split(",").filter((entry) => /^(ALL$|(LD_LIBRARY_|PYTHON)?PATH(=|$))/i.test(entry));
    return `--export=${paths.join() || "NONE"}`;
  });
  return [...words, ...(job.container?.srunOptions ?? [])];
}

/** The job says which of the caller's settings reach which rank, so they must not pass for a host's own. */
function withoutJobSettings(transport: remote.Transport, job: Job): remote.Transport {
  if (job.command.length === 0) return transport;
  const kept = Object.entries(process.env).filter(([name]) => !isStackVariable(name));
  return { ...transport, env: Object.fromEntries(kept) };
}
