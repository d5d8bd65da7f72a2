import { setImmediate, setTimeout } from "node:timers/promises";
import { expect, test } from "vitest";
import { localTransport, openOn } from "../../src/remote/index.js";

function start(...words) {
  const remote = openOn(localTransport(), "here", words);
  const chunks = [];
  remote.stdout.on("data", (chunk) => chunks.push(chunk));
  return { ...remote, output: () => chunks.join("") };
}

test("a process answers line by line until it is stopped", async () => {
  const { stdin, output, stop, ended } = start("cat");
  stdin.write("one\n");
  await expect.poll(output, { timeout: 20_000 }).toBe("one\n");
  stop();
  expect(await ended).toMatchObject({ status: null, reason: "cat was ended by SIGTERM" });
});

test("a program that is not there ends with the reason", async () => {
  expect((await start("no-such-ssh").ended).reason).toBe("cannot run no-such-ssh: command not found");
});

test("output that waits in the pipe is read, however busy wireup was after the process ended", async () => {
  const { output, ended } = start("sh", "-c", "(sleep 1; echo late) &");
  await setTimeout(500);
  await setImmediate();
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 4000);
  await ended;
  expect(output()).toBe("late\n");
});
