import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratchFolder, wireup } from "../support/cli.js";

test("an inspector that opened while Node started, as by an early SIGUSR1, is closed", () => {
  const early = join(scratchFolder(), "early.cjs");
  writeFileSync(
    early,
    `const inspector = require("node:inspector");
    inspector.open(0);
    setInterval(() => inspector.url() || process.exit(7), 20);`,
  );
  expect(wireup(["--version"], { env: { NODE_OPTIONS: `--require ${early}` } }).status).toBe(7);
});
