import { UsageError } from "../../model/errors.js";
import { shortHostName } from "../../model/hostlist.js";
import type { JobHost } from "../../model/job.js";
import { allocation } from "../allocation.js";
import type { Placement, Surroundings } from "../grammar.js";
import { allValues, countOf, type Group, has, lastValue, type Option } from "../options.js";
import { fill, hostName, mergeHosts, readHostFile, readHostList, type Slots, withCount } from "../placement.js";

const COUNT_KEYS = /^(slots|cpu|count)$/;
const OTHER_KEYS =
  /^((slots|cpu|count)[-_]max|max[-_](slots|cpu|count)|username|user[-_]name|port|boards|sockets.*|cores.*)$/;

/** A parameter that mpirun itself acts on. */
export function mcaValue(groups: readonly Group[], name: string, { env }: Surroundings): string | undefined {
  const options = groups.flatMap((group) => group.options);
  const option = options.findLast((candidate) => candidate.name.endsWith("mca") && candidate.values[0] === name);
  return option?.values[1] ?? env[`OMPI_MCA_${name}`] ?? env[`PRTE_MCA_${name}`];
}

/** hostfile_lex.l: C comments count too, blanks may surround `=`, and a carriage return is a parse error. */
function cleanHostFile(text: string, path: string): string {
  const clean = text.replace(/(#|\/\/)[^\n]*|\/\*[\s\S]*?\*\//g, (comment) => comment.replace(/[^\n]/g, ""));
  if (clean.includes("\r")) throw new UsageError(`${path} has DOS line ends (CRLF), which Open MPI refuses`);
  return clean.replace(/[ \t]*=[ \t]*/g, "=");
}

function readOpenMpiHosts(path: string, around: Surroundings): Slots[] {
  const excluded = new Set<string>();
  const readLine = ([first = "", ...keys]: string[], where: string): Slots | Slots[] => {
    if (first.startsWith("^")) {
      excluded.add(first.slice(1));
      return [];
    }
    if (/^[^:]+:\d+$/.test(first)) {
      throw new UsageError(`${where}: Open MPI does not read "${first}"; write ${first.replace(":", " slots=")}`);
    }
    const counts: Record<string, number> = {};
    for (const word of keys) {
      const [key = "", value = ""] = word.split("=");
      const isCount = COUNT_KEYS.test(key);
      if (isCount ? !/^\d+$/.test(value) : !OTHER_KEYS.test(key)) {
        throw new UsageError(`${where}: Open MPI refuses "${word}"; a line is HOST [slots=N] [max_slots=N]`);
      }
      if (isCount || key.includes("max")) counts[isCount ? "slots" : "most"] = Number(value);
    }
    return { name: hostName(first, where), count: counts.slots ?? counts.most };
  };
  const mentions = readHostFile(path, around, readLine, cleanHostFile).filter(({ name }) => !excluded.has(name));
  // A host that is named once without a count gets its cores; a repeated one gets a slot for each mention.
  const merged = new Map<string, number | undefined>();
  for (const { name, count } of mentions) {
    if (merged.has(name) && count !== undefined) {
      throw new UsageError(`${path} gives ${name} slots on a second line, which Open MPI refuses`);
    }
    merged.set(name, merged.has(name) ? (merged.get(name) ?? 1) + 1 : count);
  }
  return [...merged].map(([name, count]) => ({ name, count }));
}

/** `+n2` is the allocation's third host. */
function resolveRelative(text: string, pool: readonly Slots[]): string {
  return text.replace(/\+n(\d+)/gi, (word, index: string) => pool[Number(index)]?.name ?? word);
}

function readRankFile(path: string, pool: readonly Slots[], around: Surroundings): Slots[] {
  const readLine = ([keyword, place = ""]: string[], where: string): Slots => {
    const [, name] = /^\d+=(.+)/.exec(place) ?? [];
    if (keyword !== "rank" || !name) throw new UsageError(`${where}: a rank file's line is rank N=HOST slot=CORES`);
    return { name: hostName(resolveRelative(name, pool), where), count: 1 };
  };
  return readHostFile(path, around, readLine, cleanHostFile);
}

function slotsOf(options: readonly Option[], groups: readonly Group[], around: Surroundings): Slots[] {
  const file =
    lastValue(options, "hostfile") ??
    lastValue(options, "default-hostfile") ??
    mcaValue(groups, "orte_default_hostfile", around);
  const pool = file && file !== "none" ? readOpenMpiHosts(file, around) : allocation(around);
  const list = resolveRelative(allValues(options, "host").join(","), pool);
  if (!list) return pool;
  if (list.includes("+")) {
    around.note(`The relative hosts ${list} were not resolved, so the whole allocation was checked.`);
    return withCount(pool, undefined);
  }
  if (!/^!?\^/.test(list)) return readHostList(list, around);
  const excluded = new Set(readHostList(list.replace(/^!?\^/, ""), around).map(({ name }) => shortHostName(name)));
  return pool.filter(({ name }) => !excluded.has(shortHostName(name)));
}

function merged(slots: readonly Slots[]): Slots[] {
  const hosts = mergeHosts(slots.map(({ name, count }) => ({ name, ranks: count })));
  return hosts.map(({ name, ranks }) => ({ name, count: ranks }));
}

export function placeOpenMpi(groups: readonly Group[], around: Surroundings): Placement[] {
  const shared = groups[0]?.options ?? [];
  const mapping = (lastValue(shared, "map-by") ?? mcaValue(groups, "rmaps_base_mapping_policy", around) ?? "").trim();
  const pattern = lastValue(shared, "ppr") ?? /^ppr:(\d+:\w+)/i.exec(mapping)?.[1];
  const perNode = /^(\d+):node/i.exec(pattern ?? "")?.[1];
  const rankFile = lastValue(shared, "rankfile") ?? /^rankfile.*:file=([^:]+)/i.exec(mapping)?.[1];
  let placed = 0;
  return groups.map(({ options }): Placement => {
    const ranks = countOf(options, "np");
    const own = has(options, "host", "hostfile");
    const slots = merged(slotsOf(own ? options : shared.filter(({ name }) => name !== "host"), groups, around));
    const ranksPerHost =
      countOf([...shared, ...options], "npernode") ?? (has(shared, "pernode") ? 1 : Number(perNode) || undefined);
    const skip = own ? 0 : placed;
    placed += ranks ?? 0;
    let hosts: JobHost[];
    if (rankFile) hosts = fill(readRankFile(rankFile, slots, around), ranks, placed - (ranks ?? 0));
    else if (ranksPerHost) hosts = fill(withCount(slots, ranksPerHost), ranks, skip);
    else if (ranks && (has(shared, "bynode") || /^node|:span/i.test(mapping))) {
      hosts = fill(withCount(slots, 1), ranks, skip);
    } else if (pattern || has(shared, "npersocket") || /\bpe=/i.test(mapping)) {
      hosts = fill(withCount(slots, undefined), ranks, skip);
    } else hosts = fill(slots, ranks, skip);
    if (ranks && hosts.length > 1 && !pattern && hosts.some((host) => host.ranks === undefined)) {
      around.note("Without slot counts the ranks fill each host's cores in turn, so later hosts may get none.");
    }
    return { hosts, ranks, ranksPerHost };
  });
}
