// What the lab showed for each scenario, kept outside the repository because it takes minutes to get.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { checkArguments } from "./libraries.mjs";

const FOLDER = process.env.AGREEMENT_CACHE ?? join(homedir(), ".cache/wireup-lab/agreement");

const keyOf = (scenario) => JSON.stringify([scenario.state, scenario.datConf, checkArguments(scenario)]);

/** `step` is `observation`, `snapshot` or `prediction`. */
export function pathOf({ name }, step) {
  return join(FOLDER, name, `${step}.json`);
}

export function save(scenario, step, result) {
  mkdirSync(join(FOLDER, scenario.name), { recursive: true });
  writeFileSync(pathOf(scenario, step), JSON.stringify({ ...result, scenario: keyOf(scenario) }, null, 1));
}

/** What was saved before the scenario was last edited does not count. */
export function load(scenario, step) {
  const path = pathOf(scenario, step);
  const saved = existsSync(path) ? JSON.parse(readFileSync(path, "utf8")) : undefined;
  return saved?.scenario === keyOf(scenario) ? saved : undefined;
}
