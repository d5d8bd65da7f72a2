import type { Host, SettingsFile } from "../model/cluster.js";
import { unique } from "../model/collections.js";
import { UsageError } from "../model/errors.js";
import type { EnvChanges } from "../model/finding.js";
import type { Changes, HostChanges, PlanFileName } from "../model/plan.js";
import {
  changedHosts,
  envStatements,
  fileStatements,
  hostCase,
  type KnownHost,
  planFile,
  privateFolder,
  quoted,
  variableName,
} from "./host-script.js";

const HEADING = "# Written by wireup plan.";

/** The files that hold variables, with the host's own files that a library stops reading once it is led to another. */
const VARIABLE_FILES: {
  name: PlanFileName;
  prefix: string;
  keepsPrefix: boolean;
  replaces: SettingsFile["scope"][];
}[] = [
  { name: "nccl.conf", prefix: "NCCL_", keepsPrefix: true, replaces: ["user", "named"] },
  { name: "ucx.conf", prefix: "UCX_", keepsPrefix: true, replaces: ["named"] },
  { name: "openmpi-mca-params.conf", prefix: "OMPI_MCA_", keepsPrefix: false, replaces: ["system", "user", "named"] },
];

export function changesOn({ env, hosts }: Changes, host: string): HostChanges {
  const own = Object.hasOwn(hosts, host) ? hosts[host] : undefined;
  return { env: { ...env, ...own?.env }, files: own?.files ?? {} };
}

/** Docker keeps quotes and systemd removes them, so a value that needs any has no form that both read. */
function plainLine(name: string, value: string | null): string {
  if (value === null) return `# Leave ${variableName(name)} unset.`;
  if (/["'\\\p{Cc}]|^\s|\s$/u.test(value))
    throw new UsageError(`the value of ${name} cannot be written without quotes`);
  return `${variableName(name)}=${value}`;
}

/** For `docker run --env-file` and systemd's `EnvironmentFile`. */
export function envFile(env: EnvChanges): string {
  return [HEADING, ...Object.entries(env).map(([name, value]) => plainLine(name, value)), ""].join("\n");
}

/** A host's changes as its libraries' own files, by name. */
export function settingsFiles({ env, files }: HostChanges, host: Pick<Host, "files">): Record<string, string> {
  const made = VARIABLE_FILES.flatMap(({ name, prefix, keepsPrefix, replaces }) => {
    const changes = Object.entries(env)
      .filter(([variable]) => variable.startsWith(prefix))
      .map(([variable, value]) => [keepsPrefix ? variable : variable.slice(prefix.length), value] as const);
    if (changes.length === 0) return [];
    const own = replaces.flatMap(
      (scope) => host.files?.filter((file) => file.name === name && file.scope === scope) ?? [],
    );
    const kept = (files[name] ?? own.map(({ text }) => text).join("\n"))
      .split("\n")
      .filter((line) => /^\s*[^#\s]/.test(line) && !changes.some(([key]) => line.split("=")[0]?.trim() === key));
    return [[name, [HEADING, ...kept, ...changes.map(([key, value]) => plainLine(key, value)), ""].join("\n")]];
  });
  return { ...files, ...Object.fromEntries(made) };
}

/** The variables that lead the libraries to these files. */
export function fileVariables(names: readonly string[], folder: string): EnvChanges {
  return Object.fromEntries(
    names.map((name) => [planFile(name).variable, planFile(name).names === "folder" ? folder : `${folder}/${name}`]),
  );
}

/**
 * A script to source, or for Slurm to run as a task prolog. A batch script runs on one host only, and srun would copy
 * that host's values to all, so there it leaves the per-host values to itself as the prolog. `path` is where it is saved.
 */
export function shellSnippet(changes: Changes, hosts: readonly KnownHost[], path: string): string {
  const perHost = changedHosts(changes).map(([, own]) => own);
  const names = unique([
    ...Object.keys(changes.env),
    ...perHost.flatMap(({ env, files }) => [
      ...Object.keys(env),
      ...Object.keys(fileVariables(Object.keys(files), "")),
    ]),
  ]);
  const statements = ({ env, files }: HostChanges): string[] => [
    ...envStatements(env),
    ...fileStatements(files, "return"),
  ];
  const ownValues = [
    ...(perHost.some(({ files }) => Object.keys(files).length > 0) ? privateFolder("return") : []),
    ...hostCase(changes, hosts, statements),
  ];
  const choice = [
    `case \${SLURM_JOB_ID:+job}:\${SLURM_STEP_ID-} in`,
    "# A batch script, or the shell of salloc.",
    `job: | job:429496729?) export SLURM_TASK_PROLOG=${quoted(path)} ;;`,
    "*)",
    ...ownValues.map((line) => `  ${line}`),
    "  ;;",
    "esac",
  ];
  return [
    "#!/bin/sh",
    `${HEADING} Source it, or give it to srun --task-prolog.`,
    ...envStatements(changes.env),
    ...(perHost.length > 0 ? choice : []),
    `if [ "\${SLURM_SCRIPT_CONTEXT-}" = prolog_task ]; then`,
    `  for wireup_name in ${names.join(" ")}; do`,
    '    if wireup_value=$(printenv "$wireup_name"); then',
    `      printf 'export %s=%s\\n' "$wireup_name" "$wireup_value"`,
    "    else",
    '      echo "unset $wireup_name"',
    "    fi",
    "  done",
    "fi",
    "",
  ].join("\n");
}
