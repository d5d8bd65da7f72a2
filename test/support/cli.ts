import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";

export const WIREUP = fileURLToPath(new URL("../../dist/wireup.js", import.meta.url));

/** Runs the built command. */
export function wireup(args, options = {}) {
  const run = spawnSync(process.execPath, [WIREUP, ...args], { encoding: "utf8", timeout: 50_000, ...options });
  return { status: run.status, stdout: run.stdout, stderr: run.stderr, json: () => JSON.parse(run.stdout) };
}

/** A folder that is removed after the current test. */
export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), "wireup-test-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}
