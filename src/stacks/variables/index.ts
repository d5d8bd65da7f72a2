import type { Fault } from "../../model/finding.js";
import type { Setting } from "../../model/setting.js";
import type { StackName } from "../../model/stack-names.js";

/** `stacks` holds the version of each stack that the job uses. */
export function checkVariables(_settings: Iterable<Setting>, _stacks: ReadonlyMap<StackName, string>): Fault[] {
  return [];
}
