import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";

/** What the native probe's agent answers to its first request, for which it loads koffi and libibverbs. */
export async function helloReply(wireup, env) {
  const agent = spawn(wireup, ["agent"], { env });
  const ended = once(agent, "close");
  agent.stdin.write(
    `${JSON.stringify({ id: 1, operation: "hello", with: { token: "t", name: "n", deadlineMs: 1 } })}\n`,
  );
  let reply = "";
  for await (reply of createInterface({ input: agent.stdout })) if (reply.startsWith("{")) break;
  agent.stdin.end();
  await ended;
  return reply;
}
