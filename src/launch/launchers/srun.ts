import type { Assignment, Environment, Grammar, Surroundings } from "../grammar.js";
import { allOptions, type Group, lastValue, readGroups } from "../options.js";
import { splitAssignment } from "../words.js";
import { notePlugInOptions, SRUN_OPTIONS, slurmOptions } from "./slurm-options.js";
import { placeStep } from "./srun-hosts.js";

/** Commas part the entries, except within quotes. */
function exportEntries(list: string): string[] {
  return list.match(/(?:"[^"]*"|'[^']*'|[^,])+/g) ?? [];
}

function exported({ options }: Group, env: Environment): string[] {
  return exportEntries(lastValue(options, "export") ?? env.SRUN_EXPORT_ENV ?? env.SLURM_EXPORT_ENV ?? "ALL");
}

function exportsAll(group: Group, { env }: Surroundings): boolean {
  return exported(group, env).some((entry) => /^all$/i.test(entry));
}

function entryAssignments(entries: string[]): Assignment[] {
  return entries
    .filter((entry) => !/^(all|none|nil)$/i.test(entry))
    .map((entry) => splitAssignment(entry.replace(/"([^"]*)"|'([^']*)'/g, "$1$2")));
}

export const srun: Grammar = {
  name: "srun",
  title: "srun",
  split: (words, from) => readGroups(words, from, slurmOptions("srun", SRUN_OPTIONS)),
  assignments: ({ name, values: [list = ""] }) => (name === "export" ? entryAssignments(exportEntries(list)) : []),
  place: (groups, around) => groups.map(({ options }, part) => placeStep(options, part, around)),
  inherits(name, group, _groups, around) {
    const listed = entryAssignments(exported(group, around.env)).some((entry) => entry.name === name);
    return listed || exportsAll(group, around) ? "all" : "none";
  },
  noteDoubts(groups, around) {
    notePlugInOptions(allOptions(groups), around);
    const entries = groups.flatMap((group) => entryAssignments(exported(group, around.env)));
    // A bare lower-case word, such as mlx5_1, is the rest of a list rather than a variable's name.
    const rest = entries.findIndex(({ name, value }) => value === undefined && /^[a-z]/.test(name));
    const cut = entries[rest - 1];
    if (!cut?.value) return;
    around.note(`srun --export cuts values at commas, so ${cut.name} is only ${cut.value}. Export it before srun.`);
  },
  callerWins: exportsAll,
  underSlurm: () => true,
  without(option, names) {
    const kept = exportEntries(option.values[0] ?? "").filter((entry) => !names.has(splitAssignment(entry).name));
    return [`--export=${kept.join() || "NONE"}`];
  },
  // --export cannot carry every value, and with ALL it loses to the caller's environment.
  spell: () => "environment",
};
