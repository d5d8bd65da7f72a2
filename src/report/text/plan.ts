import { groupBy } from "../../model/collections.js";
import type { EnvChanges } from "../../model/finding.js";
import { fails } from "../../model/findings.js";
import { foldHosts, foldHostsBriefly } from "../../model/hostlist.js";
import type { Changes, Plan } from "../../model/plan.js";
import { shellCommand, shellWord } from "../../model/shell.js";
import { count, listSome, printable } from "../../model/text.js";
import type { Verdict } from "../verdict.js";
import { findingBlocks } from "./findings.js";
import { paragraphs, wrap } from "./layout.js";
import type { Style } from "./style.js";

const MOST_HOST_GROUPS = 8;

export function renderPlan(plan: Plan, style: Style): string {
  const { tone, text } = planVerdict(plan);
  const { reasons, costs, launch, unresolved, soundHosts } = plan;
  return paragraphs(
    wrap(text).map((line) => style.strong(style[tone](line))),
    changeLines(plan, style),
    [...reasons.flatMap((reason) => wrap(reason, "why   ")), ...costs.flatMap((cost) => wrap(cost, "cost  "))],
    launch ? ["Launch it so, or with `wireup run --fix`:", `  ${style.strong(printable(shellCommand(launch)))}`] : [],
    plan.written ? wrap(`Wrote ${listSome(plan.written, 4)}.`) : [],
    unresolved.length > 0 ? ["No setting mends these:"] : [],
    ...findingBlocks(unresolved, style),
    soundHosts?.length ? ["Without the hosts in error, these remain:", `  ${printable(foldHosts(soundHosts))}`] : [],
  );
}

export function planVerdict({ env, hosts, unresolved }: Plan): Verdict {
  const changes = Object.keys(env).length + Object.keys(hosts).length > 0;
  if (fails(unresolved))
    return { tone: "error", text: `FAIL: settings ${changes ? "mend only part of" : "cannot mend"} this job.` };
  if (changes) return { tone: "good", text: "FIXED: `wireup check` finds no error with these settings." };
  return unresolved.length > 0
    ? { tone: "warning", text: "WARNING: no setting would help this job." }
    : { tone: "good", text: "OK: this job needs no change." };
}

export function assignments(settings: EnvChanges): string[] {
  return Object.entries(settings).map(([name, value]) =>
    value === null ? `unset ${name}` : `${name}=${shellWord(value)}`,
  );
}

/** Each change, under the hosts that it applies to. */
export function changeLines({ env, hosts }: Changes, style: Style): string[] {
  const indented = (settings: EnvChanges): string[] => assignments(settings).map((line) => `  ${printable(line)}`);
  const groups = [
    ...groupBy(Object.entries(hosts), ([, own]) => JSON.stringify([own.env, Object.keys(own.files)])).values(),
  ];
  const shown = style.verbose ? groups : groups.slice(0, MOST_HOST_GROUPS);
  return [
    ...(Object.keys(env).length > 0 ? ["On every host:", ...indented(env)] : []),
    ...shown.flatMap((alike) => [
      `On ${printable(foldHostsBriefly(alike.map(([host]) => host)))}:`,
      ...alike
        .slice(0, 1)
        .flatMap(([, own]) => [
          ...indented(own.env),
          ...Object.keys(own.files).map((name) => `  a new ${printable(name)}`),
        ]),
    ]),
    ...(groups.length > shown.length
      ? [`and ${count(groups.length - shown.length, "more group")} of hosts (--verbose)`]
      : []),
  ];
}
