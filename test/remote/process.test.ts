import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { localTransport, openOn } from "../../src/remote/index.js";
import { scratchFolder } from "../support/cli.js";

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
  const [go, written] = ["go", "written"].map((name) => join(scratchFolder(), name));
  execFileSync("mkfifo", [go, written]);
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => vi.useRealTimers());
  const { output, ended } = start("sh", "-c", '(cat "$1"; echo late; : >"$2") &', "-", go, written);
  // The shell's exit begins the grace period, which then ends before anything more is read.
  await vi.waitUntil(() => vi.getTimerCount() > 0, { timeout: 20_000 });
  writeFileSync(go, "");
  readFileSync(written);
  vi.runAllTimers();
  await ended;
  expect(output()).toBe("late\n");
});
