import type { Register } from "../options.js";
import { registerExplain } from "./explain.js";
import { registerSurvey } from "./survey.js";

/** In the order of `--help`. Each loads its implementation only when it runs. */
export const COMMANDS: Register[] = [
  registerSurvey,
  // check
  // plan
  // probe
  // run
  registerExplain,
  // bench
  // diff
];
