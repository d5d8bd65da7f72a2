// Runs the scenarios that the cache lacks in the lab, scores all of them, and rewrites the table in docs/agreement.md.
import { execFileSync, spawnSync } from "node:child_process";
import { rmSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { load, pathOf, save } from "./cache.mjs";
import { LIBRARIES, savedCheckArguments } from "./libraries.mjs";
import { SCENARIOS } from "./scenarios.mjs";
import { disagreementOf } from "./score.mjs";
import { describeRun, writeTable } from "./table.mjs";

const TARGET = 0.95;
const path = (name) => fileURLToPath(new URL(`../../${name}`, import.meta.url));
const { values: options, positionals: patterns } = parseArgs({
  allowPositionals: true,
  options: {
    steps: { type: "string", default: "observation,snapshot,prediction" },
    fresh: { type: "boolean" },
    rescore: { type: "boolean" },
    seconds: { type: "string" },
  },
});
const steps = options.steps.split(",");
const chosen = SCENARIOS.filter(({ name }) => patterns.length === 0 || patterns.some((text) => name.match(text)));

/** RDMA CM stays deaf on a Soft-RoCE port that has been down, so ports go down last, and rail 1 before rail 2. */
function damage({ state }) {
  return ["rail 1 down", "rail 2 down", "both rails down"].findIndex((start) => state.startsWith(start));
}

function record() {
  if (options.fresh)
    for (const scenario of chosen) for (const step of steps) rmSync(pathOf(scenario, step), { force: true });
  const isPending = (scenario) => steps.some((step) => !load(scenario, step));
  const pending = chosen.filter(isPending).sort((a, b) => damage(a) - damage(b));
  const packages = new Set(pending.flatMap(({ library }) => LIBRARIES[library].conda ?? []));
  if (packages.size > 0) execFileSync(path("lab/conda.sh"), [...packages], { stdio: "inherit" });
  for (const swapped of ["", "2"]) {
    const batch = pending.filter(({ state }) => state.startsWith("cables swapped") === Boolean(swapped));
    if (batch.length === 0) continue;
    const seconds = options.seconds && Number(options.seconds);
    const order = JSON.stringify({ names: batch.map(({ name }) => name), steps, seconds });
    const env = { LAB_TIMEOUT: "14400", ...process.env, LAB_HOSTS: "2", LAB_SWAPPED: swapped, AGREEMENT_RECORD: order };
    spawnSync(path("lab/test.sh"), ["agreement"], { env, stdio: "inherit" });
    if (seconds) break;
  }
}

function rescore() {
  for (const scenario of chosen.filter((candidate) => load(candidate, "snapshot"))) {
    const saved = savedCheckArguments(scenario, pathOf(scenario, "snapshot"));
    const check = spawnSync(process.execPath, [path("dist/wireup.js"), "check", "--json", ...saved], {
      encoding: "utf8",
    });
    if (!check.stdout) throw new Error(`${scenario.name}: ${check.stderr}`);
    save(scenario, "prediction", JSON.parse(check.stdout));
  }
}

if (options.rescore) rescore();
else record();

const rows = chosen.flatMap((scenario) => {
  const [observation, report] = [load(scenario, "observation"), load(scenario, "prediction")];
  if (!observation || !report) return [];
  return { scenario, observation, report, disagreement: disagreementOf(scenario, observation, report) };
});
const wrong = rows.filter(({ disagreement }) => disagreement);
for (const row of wrong)
  console.log(`${row.scenario.name}: ${row.disagreement}: ${describeRun(row).join("; check: ")}`);
console.log(`${rows.length - wrong.length} of ${rows.length} agree; ${chosen.length - rows.length} not yet recorded`);
if (rows.length === SCENARIOS.length) writeTable(path("docs/agreement.md"), rows);

const falseError = wrong.some(({ disagreement }) => disagreement === "false error");
if (rows.length < chosen.length || falseError || wrong.length > rows.length * (1 - TARGET)) process.exitCode = 1;
