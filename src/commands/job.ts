import { execFile } from "node:child_process";
import { hostname } from "node:os";
import type { Environment } from "../launch/grammar.js";
import { readJob } from "../launch/identify.js";
import { callerSettings } from "../launch/settings.js";
import { bareJob, type Job, type LauncherName } from "../model/job.js";
import { parseStackSpec } from "../model/stack-spec.js";
import { readTextSync } from "./files.js";

export interface JobOptions {
  /** The launch command's words. */
  launch?: string[];
  launcher?: LauncherName;
  stack?: string[];
  /** Saved facts. With them, this machine's environment and programs say nothing about the job. */
  from?: string[];
  /** A batch script to read the job from. */
  script?: string;
  /** A running worker to read the job from. */
  pid?: number;
}

const VERSION_TIMEOUT_MS = 20_000;

function versionOf(program: string, env: Environment): Promise<string> {
  return new Promise((resolve) => {
    const options = { env, timeout: VERSION_TIMEOUT_MS, killSignal: "SIGKILL" } as const;
    execFile(program, ["--version"], options, (_error, stdout, stderr) => resolve(stdout + stderr)).stdin?.end();
  });
}

/** The job that the options describe. */
export async function loadJob(options: JobOptions): Promise<Job> {
  const { launch = [], launcher, stack = [], from = [] } = options;
  const live = from.length === 0;
  const env = live ? process.env : {};
  if (launch.length === 0) return { ...bareJob(), settings: stack.length > 0 ? callerSettings(env) : [] };
  const stacks = stack.map((text) => parseStackSpec(text).name);
  const hints = { launcher, stacks, versionOf: live ? versionOf : undefined };
  const job = await readJob(launch, { env, read: readTextSync }, hints);
  return live ? { ...job, launchHost: hostname() } : job;
}
