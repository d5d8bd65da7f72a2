// What the lab showed for each scenario, kept outside the repository because it takes minutes to get.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { checkArguments } from "./libraries.mjs";

const FOLDER = process.env.AGREEMENT_CACHE ?? join(homedir(), ".cache/wireup-lab/agreement");

/** Scenarios that differ only in the job's settings see the same hosts. */
const sharesResult = ({ datConf }, step) => step === "snapshot" && !datConf;

function keyOf(scenario, step) {
  const { state, datConf } = scenario;
  return sharesResult(scenario, step) ? state : JSON.stringify([state, datConf, checkArguments(scenario)]);
}

/** `step` is `observation`, `snapshot`, or `facts` for what `check` was given. */
export function pathOf(scenario, step) {
  const { name, library, state } = scenario;
  return join(FOLDER, sharesResult(scenario, step) ? `${library}/snapshots/${state}.json` : `${name}/${step}.json`);
}

export function save(scenario, step, result) {
  const path = pathOf(scenario, step);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, JSON.stringify({ ...result, scenario: keyOf(scenario, step) }, null, 1));
}

/** What was saved before the scenario was last edited does not count. */
export function load(scenario, step) {
  const path = pathOf(scenario, step);
  const saved = existsSync(path) ? JSON.parse(readFileSync(path, "utf8")) : undefined;
  return saved?.scenario === keyOf(scenario, step) ? saved : undefined;
}
