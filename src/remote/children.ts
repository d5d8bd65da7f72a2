// Each child leads a process group, which Ctrl-C does not reach. This ends them all when wireup ends.
import type { ChildProcess } from "node:child_process";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"] as const;
const running = new Set<ChildProcess>();

export function signalGroup({ pid }: ChildProcess, signal: NodeJS.Signals): void {
  try {
    if (pid !== undefined) process.kill(-pid, signal);
  } catch {
    // The group has already ended.
  }
}

export function watch(child: ChildProcess): void {
  if (running.size === 0) {
    process.on("exit", stopAll);
    for (const signal of SIGNALS) process.prependListener(signal, interrupt);
  }
  running.add(child);
}

export function isWatched(child: ChildProcess): boolean {
  return running.has(child);
}

export function forget(child: ChildProcess): void {
  running.delete(child);
  if (running.size > 0) return;
  process.off("exit", stopAll);
  for (const signal of SIGNALS) process.off(signal, interrupt);
}

function stopAll(): void {
  for (const child of running) signalGroup(child, "SIGTERM");
}

/** Then the signal takes its usual course, unless the caller handles it too. */
function interrupt(signal: NodeJS.Signals): void {
  const handled = process.listenerCount(signal) > 1;
  // Under nohup, the caller handles SIGHUP in order to carry on.
  if (!handled || signal !== "SIGHUP") stopAll();
  if (handled) return;
  process.off(signal, interrupt);
  process.kill(process.pid, signal);
}
