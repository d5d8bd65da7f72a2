import { once } from "node:events";
import { createReadStream } from "node:fs";
import { pipeline, type Readable } from "node:stream";
import { createGunzip, constants as zlib } from "node:zlib";
import { LogReader } from "../explain/log-reader.js";
import { unique } from "../model/collections.js";
import { fileError, UsageError } from "../model/errors.js";
import type { ExplainReport } from "../model/explain-report.js";
import type { Finding } from "../model/finding.js";
import type { JobOptions } from "./job.js";

export interface ExplainOptions extends Pick<JobOptions, "from" | "launch" | "launcher" | "stack"> {
  /** Paths of logs, plain or gzipped. `-` is standard input. */
  logs: string[];
}

const CHUNK_BYTES = 1024 * 1024;
/** Read as text, these would pass for healthy logs. */
const OTHER_PACKERS = [
  ["fd377a58", "xz"],
  ["28b52ffd", "zstd"],
  ["425a68", "bzip2"],
] as const;

/** Names the cause in a job's logs. Contacts no host. */
export async function explain(options: ExplainOptions): Promise<ExplainReport> {
  if (options.logs.length === 0) throw new UsageError("name a log, or - for standard input");
  const findings = await findingsFor(options);
  const reader = new LogReader();
  for (const path of unique(options.logs)) await readLog(path, reader);
  return reader.report(findings);
}

async function findingsFor({ from = [], launch = [], launcher, stack = [] }: ExplainOptions): Promise<Finding[]> {
  if (from.length > 0) {
    // Loaded late, since most logs come without facts.
    const { check } = await import("./check.js");
    return (await check({ from, launch, launcher, stack })).findings;
  }
  if (launch.length > 0 || stack.length > 0 || launcher) {
    throw new UsageError("--stack, --launcher and a launch command need the hosts' facts: add --from PATH");
  }
  return [];
}

async function readLog(path: string, reader: LogReader): Promise<void> {
  const file = path === "-" ? "stdin" : path;
  try {
    const source = path === "-" ? process.stdin : createReadStream(path, { highWaterMark: CHUNK_BYTES });
    for await (const chunk of await unpacked(source)) reader.write(file, chunk);
  } catch (error) {
    throw fileError("read", file, error);
  }
  reader.end(file);
}

/** Goes by the first bytes, since standard input has no name. A killed job's gzip stream may lack its end. */
async function unpacked(source: Readable): Promise<AsyncIterable<Buffer>> {
  await once(source, "readable");
  const head: Buffer | null = source.read();
  if (head === null) return source;
  source.unshift(head);
  const magic = head.toString("hex", 0, 4);
  const tool = OTHER_PACKERS.find(([start]) => magic.startsWith(start))?.[1];
  if (tool) throw new Error(`it is packed with ${tool}; pipe \`${tool} -dc\` into \`wireup explain -\``);
  if (head[0] !== 0x1f) return source;
  return pipeline(source, createGunzip({ chunkSize: CHUNK_BYTES, finishFlush: zlib.Z_SYNC_FLUSH }), () => {});
}
