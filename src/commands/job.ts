import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { readlink } from "node:fs/promises";
import { hostname } from "node:os";
import type { Environment } from "../launch/grammar.js";
import { readJob } from "../launch/identify.js";
import { splitAssignment } from "../launch/options.js";
import { callerSettings } from "../launch/settings.js";
import { fileError, UsageError } from "../model/errors.js";
import { bareJob, type Job, type LauncherName } from "../model/job.js";
import { parseStackSpec } from "../model/stack-spec.js";
import { readText, readTextSync } from "./files.js";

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

/** A process's libraries and limits are the survey's to read. Its arguments are left out, as they may hold secrets. */
async function workerJob(pid: number): Promise<Job> {
  const path = `/proc/${pid}`;
  if (!existsSync(path)) throw new UsageError(`no process ${pid} runs on this host`);
  const entries = (await readText(`${path}/environ`)).split("\0").map(splitAssignment);
  const program = await readlink(`${path}/exe`).catch((error) =>
    Promise.reject(fileError("read", `${path}/exe`, error)),
  );
  return {
    ...bareJob(),
    pid,
    program: [program],
    settings: callerSettings(Object.fromEntries(entries.map(({ name, value }) => [name, value]))),
    launchHost: hostname(),
    unresolved: [`Variables that process ${pid} set for itself after it started, as Python's os.environ does.`],
  };
}

/** The job that the options describe. */
export async function loadJob(options: JobOptions): Promise<Job> {
  const { launch = [], launcher, stack = [], from = [], script, pid } = options;
  if ([launch[0], script, pid].filter((source) => source !== undefined).length > 1) {
    throw new UsageError("give only one of a launch command, a batch script and --pid; a launch command goes after --");
  }
  if (pid !== undefined) return workerJob(pid);
  const live = from.length === 0;
  const caller = { env: live ? process.env : {}, read: readTextSync };
  const stacks = stack.map((text) => parseStackSpec(text).name);
  const hints = { launcher, stacks, versionOf: live ? versionOf : undefined };
  if (script !== undefined) return (await import("../launch/batch-script.js")).readBatchScript(script, caller, hints);
  if (launch.length === 0) return { ...bareJob(), settings: stack.length > 0 ? callerSettings(caller.env) : [] };
  const job = await readJob(launch, caller, hints);
  return live ? { ...job, launchHost: hostname() } : job;
}
