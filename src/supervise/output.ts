import { execFileSync } from "node:child_process";
import { closeSync, constants, fstatSync, mkdtempSync, openSync, rmSync } from "node:fs";
import { Socket, type SocketConstructorOpts } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

export type StreamName = "stdout" | "stderr";
/** The chunk is only valid during the call. */
export type OutputListener = (stream: StreamName, chunk: Uint8Array) => void;

const CHUNK_BYTES = 64 * 1024;
const LINGER_MS = 1000;

/** Copies one pipe to one of wireup's own streams, a chunk at a time, so that a slow reader slows the job as ever. */
class Relay {
  readonly closed: Promise<void>;
  private readonly socket: Socket;
  private writing: Promise<void> | undefined;

  constructor(fd: number, name: StreamName, listener: OutputListener) {
    const buffer = Buffer.allocUnsafe(CHUNK_BYTES);
    const callback = (bytes: number): boolean => {
      const chunk = buffer.subarray(0, bytes);
      this.writing = new Promise((resolve) => {
        process[name].write(chunk, (error) => {
          // With the reader gone, the job must meet a closed pipe too.
          if (error) this.socket.destroy();
          else this.socket.resume();
          this.writing = undefined;
          resolve();
        });
      });
      listener(name, chunk);
      return false;
    };
    process[name].removeAllListeners("error").on("error", () => {});
    this.socket = new Socket({ fd, writable: false, onread: { buffer, callback } } as SocketConstructorOpts);
    this.closed = new Promise((resolve) => this.socket.on("error", () => {}).on("close", () => resolve()));
  }

  /** Waits for the pipe's end. False if a process that outlived the launcher holds it open. */
  async drain(): Promise<boolean> {
    const ended = this.closed.then(() => true);
    // A pipe holds one chunk, so a few turns pass on all that the launcher left, however slow the reader.
    for (let turn = 0; turn < 4; turn++) {
      await this.writing;
      if (await Promise.race([ended, sleep(LINGER_MS / 4, false, { ref: false })])) return true;
    }
    return false;
  }

  close(): void {
    this.socket.destroy();
  }
}

/** Real pipes. Node would give the job sockets, on which `>/dev/stderr` fails. */
function makePipes(names: readonly StreamName[]): { name: StreamName; read: number; write: number }[] {
  if (names.length === 0) return [];
  const folder = mkdtempSync(join(tmpdir(), "wireup-"));
  try {
    execFileSync("mkfifo", names, { cwd: folder, stdio: "ignore" });
    return names.map((name) => ({
      name,
      read: openSync(join(folder, name), constants.O_RDONLY | constants.O_NONBLOCK),
      write: openSync(join(folder, name), constants.O_WRONLY),
    }));
  } finally {
    rmSync(folder, { recursive: true });
  }
}

function sameDestination(): boolean {
  const [out, error] = [fstatSync(1), fstatSync(2)];
  return out.dev === error.dev && out.ino === error.ino;
}

export interface Output {
  /** The job's standard output and error. */
  descriptors: [number, number];
  /** Call once the job has its descriptors. Until then, what it writes waits in the pipes. */
  relay(listener: OutputListener): Relay[];
}

/** Streams that lead to one place share one pipe, which keeps their lines in order. The others go straight through. */
export function openOutput(watched: readonly StreamName[]): Output {
  const shared = watched.length === 2 && sameDestination();
  const pipes = makePipes(shared ? ["stdout"] : watched);
  const end = (stream: StreamName): number | undefined => pipes.find(({ name }) => shared || name === stream)?.write;
  return {
    descriptors: [end("stdout") ?? 1, end("stderr") ?? 2],
    relay: (listener) =>
      pipes.map(({ name, read, write }) => {
        closeSync(write);
        return new Relay(read, name, listener);
      }),
  };
}
