import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";

const FORWARDED = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGUSR1", "SIGUSR2", "SIGALRM", "SIGXCPU"] as const;

/**
 * Names each signal that it gets, and answers each `?` with an empty line. A number is the launcher's process id:
 * if its input ends without a farewell, wireup was killed, and it ends the launcher.
 */
const WITNESS = `
for name in ${FORWARDED.map((name) => name.slice(3)).join(" ")}; do trap "woken=1; echo SIG$name" $name; done
echo
while woken=; read -r line || [ "$woken" ]; do
  case $line in
    farewell) exit ;;
    [0-9]*) launcher=$line ;;
    ?) echo ;;
  esac
done
[ -z "$launcher" ] || kill "$launcher"`;

export interface Forwarder {
  /** The signals that wireup got while the job ran. */
  received: ReadonlySet<NodeJS.Signals>;
  attach(launcher: ChildProcess): void;
  close(): Promise<void>;
}

/**
 * The launcher stays in wireup's process group, to keep the terminal and job control. A signal to the whole group, such
 * as Ctrl-C, thus reaches it directly, and a second one would make mpirun or srun abort without cleaning up. So a
 * witness in the same group tells those from the signals that only wireup got.
 */
export async function forwardSignals(): Promise<Forwarder> {
  const witness = spawn("/bin/sh", ["-c", WITNESS, "wireup-witness"], { stdio: ["pipe", "pipe", "ignore"] });
  const gone = once(witness, "close");
  witness.stdin.on("error", () => {});
  const lines = createInterface(witness.stdout)[Symbol.asyncIterator]();
  await lines.next();

  const witnessed: string[] = [];
  const wasWitnessed = async (signal: string): Promise<boolean> => {
    witness.stdin.write("?\n");
    for (let line = await lines.next(); line.value; line = await lines.next()) witnessed.push(line.value);
    const at = witnessed.indexOf(signal);
    if (at >= 0) witnessed.splice(at, 1);
    return at >= 0;
  };
  const received = new Set<NodeJS.Signals>();
  let launcher: ChildProcess | undefined;
  let queue = Promise.resolve();
  const forward = (signal: NodeJS.Signals): void => {
    received.add(signal);
    queue = queue.then(async () => {
      if (!(await wasWitnessed(signal))) launcher?.kill(signal);
    });
  };
  for (const signal of FORWARDED) process.on(signal, forward);
  return {
    received,
    attach(child) {
      launcher = child;
      witness.stdin.write(`${child.pid}\n`);
    },
    async close() {
      for (const signal of FORWARDED) process.off(signal, forward);
      witness.stdin.end("farewell\n");
      await gone;
    },
  };
}
