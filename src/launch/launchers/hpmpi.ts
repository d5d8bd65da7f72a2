import { allocation } from "../allocation.js";
import type { Grammar } from "../grammar.js";
import { countOf, has, lastValue, optionTable, readGroups, splitAssignment, wordOptions } from "../options.js";
import { fill, hostName, readHostFile, readHostList } from "../placement.js";

const TITLE = "HP-MPI's mpirun";
const OPTIONS = optionTable({ one: "np|n e hostlist|h hostfile f l sp i subnet netaddr universe_size" });

/** The library is closed and its options vary by release, so any other option is taken for a flag, like `-udapl`. */
const readOption = wordOptions(TITLE, (name) => OPTIONS.get(name) ?? { name, arity: "flag" });

export const hpMpi: Grammar = {
  name: "hpmpi",
  title: TITLE,
  split: (words, from) => readGroups(words, from, readOption),
  groupFile: "f",
  assignments: ({ name, values }) => (name === "e" ? values.map(splitAssignment) : []),
  place: (groups, around) =>
    groups.map(({ options }) => {
      const list = lastValue(options, "hostlist");
      const file = lastValue(options, "hostfile");
      const listed = file
        ? readHostFile(file, around, ([first = "", count], where) => {
            const [name = "", slots = count] = first.split(":");
            return { name: hostName(name, where), count: Number(slots) || 1 };
          })
        : undefined;
      const ranks = countOf(options, "np");
      return { hosts: fill(list ? readHostList(list, around) : (listed ?? allocation(around)), ranks), ranks };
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
