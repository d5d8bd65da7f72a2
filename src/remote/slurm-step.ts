import { text } from "node:stream/consumers";
import { expandHosts, foldHosts } from "../model/hostlist.js";
import { type Answer, deadline, lateness, type Request, Transcript } from "./answer.js";
import { open } from "./process.js";
import { srunStep, type Transport } from "./transport.js";

const INTRODUCTION = "wireup-node ";

export function inAllocation(): boolean {
  return process.env.SLURM_JOB_ID !== undefined;
}

export function allocatedHosts(): string[] {
  return inAllocation() ? expandHosts(process.env.SLURM_JOB_NODELIST ?? "") : [];
}

/** One step for all hosts, because a step for each would flood the controller. Lines must be under Slurm's 1 KiB. */
export async function askInOneStep(
  transport: Transport,
  hosts: readonly string[],
  request: Request,
  onAnswer: (answer: Answer) => void,
): Promise<void> {
  const obstacleTo = await obstacles(request);
  const waiting = new Map<string, Transcript>();
  for (const host of hosts) {
    const failure = obstacleTo(host);
    if (failure) onAnswer({ host, output: "", failure });
    else waiting.set(host, new Transcript(request));
  }
  if (waiting.size === 0) return;

  const step = open(stepCommand([...waiting.keys()], transport, request), transport.env);
  let late = false;
  let timer = deadline(request, () => {
    late = true;
    step.stop();
  });
  const hostOfTask = new Map<string, string>();
  const hear = (task: string, line: string): void => {
    if (!hostOfTask.has(task) && line.startsWith(INTRODUCTION)) hostOfTask.set(task, line.slice(INTRODUCTION.length));
    const host = hostOfTask.get(task) ?? "";
    const transcript = waiting.get(host);
    transcript?.add(Buffer.from(`${line}\n`));
    if (!transcript?.settled) return;
    waiting.delete(host);
    onAnswer(transcript.answer(host, ""));
    if (waiting.size > 0) return;
    clearTimeout(timer);
    timer = setTimeout(step.stop, 5000);
  };
  let unfinished = "";
  step.stdout.setEncoding("utf8").on("data", (chunk: string) => {
    const lines = (unfinished + chunk).split("\n");
    unfinished = (lines.pop() ?? "").slice(0, 4096);
    for (const line of lines) {
      const [, task, rest = ""] = /^ *(\d+): ?(.*)/s.exec(line) ?? [];
      if (task !== undefined) hear(task, rest);
    }
  });
  step.stdin.end(`printf '\\n${INTRODUCTION}%s\\n' "$SLURMD_NODENAME"\n${request.script}`);
  const { reason } = await step.ended;
  clearTimeout(timer);
  for (const [host, transcript] of waiting) onAnswer(transcript.answer(host, late ? lateness(request) : reason));
}

function stepCommand(hosts: string[], { srunOptions = [] }: Transport, request: Request): string[] {
  // A failed task must not take the others with it, and sbatch's own redirections must not apply.
  const options = ["--label", "--kill-on-bad-exit=0", "--wait=0", "--input=all", ...srunOptions];
  if (!inAllocation()) {
    options.unshift("--immediate=10", `--time=${Math.ceil(request.timeoutSeconds / 60) + 1}`);
  }
  return [...srunStep(hosts, options, foldHosts(hosts)), ...request.shell];
}

/** Slurm refuses a whole step for one host that it cannot use, so such hosts are left out. */
async function obstacles(request: Request): Promise<(host: string) => string | undefined> {
  if (inAllocation()) {
    const allocated = new Set(allocatedHosts());
    return (host) => (allocated.size === 0 || allocated.has(host) ? undefined : "it is not in this Slurm allocation");
  }
  const sinfo = open(["sinfo", "--all", "--noheader", "--Node", "--format=%N %T"]);
  const timer = deadline(request, sinfo.stop);
  const listing = await text(sinfo.stdout).catch(() => "");
  clearTimeout(timer);
  const states = new Map([...listing.matchAll(/^(\S+) (\S+)$/gm)].map(([, host, state = ""]) => [host, state]));
  return (host) => {
    const state = states.get(host);
    if (state === undefined) return states.size > 0 ? "Slurm does not know it" : undefined;
    return /^(down|drain|fail|inval|future)|\*$/.test(state) ? `its Slurm state is ${state}` : undefined;
  };
}
