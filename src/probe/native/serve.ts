import { createInterface } from "node:readline";
import { failureOf, operations } from "./operations.js";
import { GREETING, type Operation, PROTOCOL, type Reply, type Request } from "./protocol.js";

/** The native agent: answers requests on standard input, and ends the process when that closes. */
export function serve(): void {
  const say = (reply: Reply): void => void process.stdout.write(`${JSON.stringify(reply)}\n`);
  const handlers = operations((relay) => say({ relay }));
  const perform = async <K extends Operation>(request: Request<K>): Promise<unknown> =>
    handlers[request.operation](request.with);
  // The kernel frees every queue and registration with the process.
  process.stdout.on("error", () => process.exit());
  createInterface({ input: process.stdin })
    .on("close", () => process.exit())
    .on("line", (line) => {
      const request = requestIn(line);
      perform(request).then(
        (result) => say({ id: request.id, result }),
        (error) => say({ id: request.id, failure: failureOf(error) }),
      );
    });
  process.stdout.write(`${GREETING} ${PROTOCOL}\n`);
}

function requestIn(line: string): Request {
  try {
    const request: Request = JSON.parse(line);
    if (Number.isInteger(request.id)) return request;
  } catch {
    // Said below.
  }
  process.stderr.write("wireup: the agent takes its requests from `wireup probe` and `wireup bench` only\n");
  return process.exit(2);
}
