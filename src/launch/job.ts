import { basename } from "node:path";
import { unique } from "../model/collections.js";
import { UsageError } from "../model/errors.js";
import type { Job, JobHost, LauncherName } from "../model/job.js";
import { type Command, programsInFile, readCommand, withGroupFile } from "./command.js";
import type { Environment, Surroundings } from "./grammar.js";
import { readTorchrun } from "./launchers/torchrun.js";
import { mergeHosts } from "./placement.js";
import { callerSettings, commandSettings, launcherEnvironment } from "./settings.js";

/** Whoever types the command. */
export interface Caller {
  env: Environment;
  read: Surroundings["read"];
}

const OTHER_LAUNCHERS =
  /^(aprun|jsrun|lrun|ibrun|flux|deepspeed|horovodrun|accelerate|salloc|sbatch|prun|mpirun|mpiexec|srun)$/;

function containerOf({ outer, groups: [first], words }: Command): Job["container"] {
  const prefix = first?.inline?.container ?? first?.inner.container ?? outer.container ?? [];
  const srunOptions = (first?.options ?? [])
    .filter(({ name }) => /^((no-)?container(?!-save)|environment$|uenv$|view$)/.test(name))
    .flatMap(({ at, length }) => words.slice(at, at + length));
  return prefix.length + srunOptions.length > 0 ? { prefix, srunOptions } : undefined;
}

function total(counts: readonly (number | undefined)[]): number | undefined {
  return counts.reduce((sum: number, count) => sum + (count ?? Number.NaN), 0) || undefined;
}

/** Reads a launch command by one launcher's grammar. */
export function parseJob(words: readonly string[], launcher: LauncherName, caller: Caller): Job {
  const unresolved: string[] = [];
  const typed = readCommand(words, launcher);
  const env = launcherEnvironment(caller.env, typed.outer.steps);
  const around: Surroundings = { env, read: caller.read, note: (text) => unresolved.push(text) };
  const command = withGroupFile(typed, around);
  const { grammar, groups, outer } = command;

  // In a heterogeneous srun, a part without a program runs the next part's.
  const group = groups.find(({ inner, end }) => inner.end < end);
  const own = programsInFile(command) || !group ? [] : command.words.slice(group.inner.end, group.end);
  const torch = readTorchrun(group?.inline?.words ?? own);
  const program = torch?.program ?? group?.inline?.words ?? own;
  if (programsInFile(command)) around.note("The file that lists the job's programs was not read.");
  else if (program.length === 0) throw new UsageError("the launch command names no program");
  if (OTHER_LAUNCHERS.test(basename(program[0] ?? ""))) {
    around.note(`wireup does not read ${program[0]}'s options, so its hosts and settings are unknown.`);
  }

  if (/\.(ba)?sh$/.test(program.slice(0, 2).join(" ").replace(/ -.*/, ""))) {
    around.note("The ranks start a shell script, whose own settings were not read.");
  }
  if (outer.wrapped || group?.inner.wrapped) {
    around.note("The per-host settings in this command's wrapper were not read; check the plan with --plan.");
  }

  const placements = grammar.place(groups, around);
  const indirect = grammar.indirect?.(groups, around);
  const inherited = callerSettings(caller.env, outer.steps);
  const settings = commandSettings(command, placements, inherited, indirect?.assignments ?? [], around);

  // Under another launcher, each of its tasks is a torchrun with workers of its own.
  const scale = (count: number | undefined): number | undefined =>
    torch ? count && torch.workers && count * torch.workers : count;
  const hosts = mergeHosts(
    placements.flatMap((one) => one.hosts).map(({ name, ranks }): JobHost => ({ name, ranks: scale(ranks) })),
  );
  const perHost = launcher === "torchrun" ? 1 : groups.length === 1 ? placements[0]?.ranksPerHost : undefined;
  const hasLauncher = launcher !== "none";
  return {
    launcher,
    command: [...words],
    expandedCommand: command === typed ? undefined : [...command.words],
    launcherPath: hasLauncher ? words[outer.end] : undefined,
    hosts,
    ranks: scale(total(placements.map(({ ranks }) => ranks))) ?? total(hosts.map(({ ranks }) => ranks)),
    ranksPerHost: scale(perHost),
    program,
    settings,
    dropsEnvironment: groups.some((one) => grammar.inherits("", one, groups, around) !== "all"),
    files: indirect?.files ?? [],
    underSlurm: grammar.underSlurm(groups, around),
    container: containerOf(command),
    unresolved: unique(unresolved),
  };
}
