import { allocation } from "../allocation.js";
import type { Grammar, Surroundings } from "../grammar.js";
import { countOf, has, lastValue, type Option, optionTable, readGroups, wordOptions } from "../options.js";
import { fill, hostName, readHostFile, readHostList, type Slots } from "../placement.js";
import { splitAssignment } from "../words.js";

const TITLE = "HP-MPI's mpirun";
const OPTIONS = optionTable({ one: "np|n e hostlist|h hostfile f l sp i subnet netaddr universe_size" });

/** The library is closed and its options vary by release, so any other option is taken for a flag, like `-udapl`. */
const readOption = wordOptions(TITLE, (name) => OPTIONS.get(name) ?? { name, arity: "flag" });

function slotsOf(options: readonly Option[], around: Surroundings): Slots[] {
  const list = lastValue(options, "hostlist");
  if (list) return readHostList(list, around);
  const file = lastValue(options, "hostfile");
  if (!file) return allocation(around);
  // A line is `HOST COUNT` or `HOST:COUNT`.
  return readHostFile(file, around, ([first = "", second], where) => {
    const [name = "", count = second] = first.split(":");
    return { name: hostName(name, where), count: Number(count) || 1 };
  });
}

export const hpMpi: Grammar = {
  name: "hpmpi",
  title: TITLE,
  split: (words, from) => readGroups(words, from, readOption),
  groupFile: "f",
  assignments: ({ name, values }) => (name === "e" ? values.map(splitAssignment) : []),
  place: (groups, around) =>
    groups.map(({ options }) => {
      const ranks = countOf(options, "np");
      return { hosts: fill(slotsOf(options, around), ranks), ranks };
    }),
  // The user's guide has mpirun pass on its own MPI_ variables.
  inherits: (name, _group, groups, around) =>
    name.startsWith("MPI_") || hpMpi.underSlurm(groups, around) ? "all" : "launch-host",
  underSlurm: (groups) => groups.some(({ options }) => has(options, "srun")),
  spell: (values, groups, from) =>
    groups.map(({ options, start }, index) => ({
      at: index === 0 ? from : (options[0]?.at ?? start),
      words: values.flatMap((pair) => ["-e", pair.join("=")]),
    })),
};
