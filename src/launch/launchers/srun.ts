import { unique } from "../../model/collections.js";
import { expandHosts } from "../../model/hostlist.js";
import { naturalOrder } from "../../model/text.js";
import { slurmAllocation } from "../allocation.js";
import type { Environment, Grammar, Placement, Surroundings } from "../grammar.js";
import {
  countOf,
  type Group,
  gnuOptions,
  has,
  isUnexpanded,
  lastValue,
  type Option,
  optionTable,
  readGroups,
  splitAssignment,
} from "../options.js";
import { fill, hostName, readHostFile, type Slots, unknownHosts, withCount } from "../placement.js";

// Slurm 17.11 to 26.05 (slurm_opt.c), then the options of widespread plug-ins: pyxis, Shifter, uenv, auks.
export const SRUN_OPTIONS = optionTable({
  one: `ntasks|n nodes|N ntasks-per-node|tasks-per-node nodelist|w nodefile|F exclude|x distribution|m export relative|r
    account|A extra-node-info|B begin|b constraint|C cpus-per-task|c chdir|D dependency|d error|e gpus|G input|i
    job-name|J licenses|L clusters|cluster|M output|o partition|p qos|q core-spec|S threads|T time|t wait|W accel-bind
    acctg-freq bb bbf bcast-exclude checkpoint checkpoint-dir cluster-constraint comment container container-id
    container-type cores-per-socket cpu-bind cpu-freq cpus-per-gpu deadline delay-boot epilog extra gid gpu-bind gpu-freq
    gpus-per-node gpus-per-socket gpus-per-task gres gres-flags het-group|pack-group hint jobid mail-type mail-user
    mcs-label mem mem-bind mem-per-cpu mem-per-gpu mincpus mpi msg-timeout network ntasks-per-core ntasks-per-gpu
    ntasks-per-socket ntasks-per-tres open-mode power prefer priority profile prolog reservation resources restart-dir
    segment signal slurmd-debug sockets-per-node switches task-epilog task-prolog thread-spec threads-per-core time-min
    tmp tres-bind tres-per-task uid wckey
    container-image container-mounts container-workdir container-name container-save container-env environment
    image volume module uenv view auks`,
  optional: `immediate|I kill-on-bad-exit|K no-kill|k bcast compress exclusive external-launcher nice oom-kill-step overlap
    propagate pty resv-ports send-libs x11`,
  flag: `version|V help|h|usage preserve-env|E hold|H label|l overcommit|O quiet|Q oversubscribe|share|s unbuffered|u verbose|v disable-status|X
    no-allocate|Z async consolidate-segments contiguous exact interactive multi-prog quit-on-interrupt reboot spread-job
    spread-segments stepmgr test-only use-min-nodes wait-for-children whole
    container-mount-home no-container-mount-home container-remap-root no-container-remap-root container-entrypoint
    no-container-entrypoint container-entrypoint-log container-writable container-readonly`,
});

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

function entryAssignments(entries: string[]) {
  return entries
    .filter((entry) => !/^(all|none|nil)$/i.test(entry))
    .map((entry) => splitAssignment(entry.replace(/"([^"]*)"|'([^']*)'/g, "$1$2")));
}

/** A list with a `/` in it names a file. */
function readNodes(list: string | undefined, around: Surroundings, isFile = list?.includes("/")): Slots[] {
  const expand = (text: string, where: string): Slots[] =>
    expandHosts(text).map((name) => ({ name: hostName(name, where) }));
  if (!list) return [];
  if (isUnexpanded(list)) return unknownHosts(list, around);
  return isFile ? readHostFile(list, around, (words, where) => expand(words.join(), where)) : expand(list, "node list");
}

export function namedNodes(options: readonly Option[], around: Surroundings): string[] {
  const file = lastValue(options, "nodefile");
  const list = lastValue(options, "nodelist") ?? around.env.SLURM_HOSTFILE;
  return (file ? readNodes(file, around, true) : readNodes(list, around)).map(({ name }) => name);
}

function placeGroup({ options }: Group, part: number, around: Surroundings): Placement {
  const { env } = around;
  const named = namedNodes(options, around);
  const excluded = new Set(readNodes(lastValue(options, "exclude"), around).map(({ name }) => name));
  const pool = slurmAllocation(env, Number.parseInt(lastValue(options, "het-group") ?? `${part}`, 10));
  const ownShape = has(options, "ntasks", "nodes", "ntasks-per-node", "nodelist", "nodefile", "exclude", "relative");
  if (!ownShape && pool.length > 0) return { hosts: fill(pool, undefined) };

  const ranks = countOf(options, "ntasks");
  if (lastValue(options, "distribution")?.startsWith("arbitrary")) {
    return {
      hosts: fill(
        named.map((name) => ({ name, count: 1 })),
        ranks,
      ),
      ranks,
    };
  }
  const ranksPerHost = countOf(options, "ntasks-per-node") ?? (Number(env.SLURM_NTASKS_PER_NODE) || undefined);
  const nodes = Number(/^(?:\d+-)?(\d+)$/.exec(lastValue(options, "nodes") ?? "")?.[1]) || undefined;
  const others = pool.slice(countOf(options, "relative") ?? 0).map(({ name }) => name);
  const sorted = unique(named).sort(naturalOrder);
  const wanted = Math.min(nodes ?? (sorted.length || Number.POSITIVE_INFINITY), ranks ?? Number.POSITIVE_INFINITY);
  const names = unique([...sorted, ...others.filter((name) => !excluded.has(name))]).slice(
    0,
    Math.max(wanted, sorted.length),
  );
  if (names.length === 0) around.note("Slurm chooses this job's hosts when it is scheduled.");
  else if (nodes && names.length < nodes) around.note("Slurm adds hosts to those named when it schedules the job.");

  const even = ranks && ranks % names.length === 0 && ranks === names.length ? 1 : undefined;
  const perHost =
    ranks && ranksPerHost ? (ranks === ranksPerHost * names.length ? ranksPerHost : even) : (ranksPerHost ?? even);
  return {
    hosts: fill(
      withCount(
        names.map((name) => ({ name })),
        perHost,
      ),
      undefined,
    ),
    ranks,
    ranksPerHost,
  };
}

export const srun: Grammar = {
  name: "srun",
  title: "srun",
  split: (words, from) => readGroups(words, from, gnuOptions("srun", SRUN_OPTIONS)),
  assignments: ({ name, values: [list = ""] }) => (name === "export" ? entryAssignments(exportEntries(list)) : []),
  place: (groups, around) => groups.map((group, part) => placeGroup(group, part, around)),
  inherits(name, group, _groups, around) {
    const listed = entryAssignments(exported(group, around.env)).some((entry) => entry.name === name);
    return listed || exportsAll(group, around) ? "all" : "none";
  },
  indirect(groups, around) {
    const entries = groups.flatMap((group) => entryAssignments(exported(group, around.env)));
    // A bare lower-case word, such as mlx5_1, is the rest of a list rather than a variable's name.
    const rest = entries.findIndex(({ name, value }) => value === undefined && /^[a-z]/.test(name));
    const cut = entries[rest - 1];
    if (cut?.value)
      around.note(`srun --export cuts values at commas, so ${cut.name} is only ${cut.value}. Export it before srun.`);
    return { files: [], assignments: [] };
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
