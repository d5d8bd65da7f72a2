// Real libraries against `wireup check`. lab/agreement/run.mjs uses this file to record every scenario.
import { expect, test } from "vitest";
import { save } from "../agreement/cache.mjs";
import { lacks } from "../agreement/facts.mjs";
import { SCENARIOS } from "../agreement/scenarios.mjs";
import { disagreementOf } from "../agreement/score.mjs";
import { observe, predict, prepare, snapshot } from "../agreement/trial.js";

/** Debian's packages only, and none that hangs or takes a port down. */
const SUBSET = [
  "openmpi4/default",
  "openmpi4/ucx",
  "openmpi4/ucx-device-renamed",
  "openmpi4/ofi",
  "openmpi4/ofi-device-missing",
  "mpich/pinned",
  "mpich/gid-empty",
  "mpich/from-file",
  "dapl/cma",
  "dapl/scm-device-missing",
];
const STEPS = { observation: observe, snapshot };
const named = (name) => SCENARIOS.find((scenario) => scenario.name === name);

if (process.env.AGREEMENT_RECORD) {
  const { names, steps, stopAt } = JSON.parse(process.env.AGREEMENT_RECORD);
  test.for(names)("records %s", async (name, { skip }) => {
    skip(Date.now() > stopAt);
    const scenario = named(name);
    const missing = steps.filter((step) => lacks(scenario, step));
    if (missing.length > 0) await prepare(scenario);
    for (const step of missing) save(scenario, step, await STEPS[step](scenario));
  });
} else {
  test.each(SUBSET)("check agrees with %s", async (name) => {
    const scenario = named(name);
    await prepare(scenario);
    const observation = await observe(scenario);
    const report = await predict(scenario);
    const details = JSON.stringify({ observation, findings: report.findings, choices: report.choices }, null, 1);
    expect(disagreementOf(scenario, observation, report), details).toBeUndefined();
  });
}
