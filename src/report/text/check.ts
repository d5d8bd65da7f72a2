import type { CheckReport, Choice, Rail, StackInUse } from "../../model/check-report.js";
import { groupBy } from "../../model/collections.js";
import { foldHostsBriefly } from "../../model/hostlist.js";
import { STACK_TITLES } from "../../model/stack-names.js";
import { count } from "../../model/text.js";
import { checkVerdict } from "../verdict.js";
import { findingBlocks, uncheckedLines } from "./findings.js";
import { paragraphs, table, wrap } from "./layout.js";
import type { Style } from "./style.js";

const MOST_RAIL_ROWS = 16;

export function renderCheck(report: CheckReport, style: Style): string {
  const verdict = checkVerdict(report);
  const paint = style[verdict.tone];
  return paragraphs(
    [...wrap(verdict.text).map((line) => style.strong(paint(line))), ...stackLines(report.stacks).map(style.faint)],
    report.planIsStale
      ? wrap(
          "The cluster has changed since the plan was made. The verdict above is for the cluster as it is now; run `wireup plan` again for the least settings.",
        ).map(style.warning)
      : [],
    railTable(report, style),
    ...findingBlocks(report.findings, style),
    ...(style.verbose ? report.choices.map((choice) => choiceLines(choice, style)) : []),
    uncheckedLines(report.unchecked, style),
  );
}

function stackLines(stacks: readonly StackInUse[]): string[] {
  return stacks.length > 0 ? wrap(describeStacks(stacks)) : [];
}

export function describeStacks(stacks: readonly StackInUse[]): string {
  if (stacks.length === 0) return "";
  const names = stacks.map(({ name, version }) => `${STACK_TITLES[name]}${version ? ` ${version}` : ""}`).join(", ");
  const proof = stacks.every(({ provenBy }) => provenBy === "lab")
    ? "model tested on software RDMA"
    : "model read from source, not run";
  return `${names} (${proof})`;
}

function railTable({ rails, stacks }: CheckReport, style: Style): string[] {
  const inService = rails.filter(({ members }) => style.verbose || members.some(({ state }) => state !== "down"));
  const rows = inService.flatMap((rail) => railRows(rail, stacks.length > 0));
  if (rows.length === 0) return [];
  const shown = style.verbose ? rows : rows.slice(0, MOST_RAIL_ROWS);
  const [head = "", ...lines] = table([
    ["RAIL", "NETWORK", "PORT", "STATE", "Gb/s", stacks.length > 0 ? "JOB" : "", "HOSTS"],
    ...shown,
  ]);
  const hidden = [
    ...(rows.length > shown.length ? [count(rows.length - shown.length, "more row")] : []),
    ...(rails.length > inService.length ? [`${count(rails.length - inService.length, "port")} with no link`] : []),
  ];
  return [
    style.faint(head),
    ...lines,
    ...(hidden.length > 0 ? [style.faint(`Not shown: ${hidden.join(", ")} (--verbose).`)] : []),
  ];
}

function railRows({ name, network, members }: Rail, hasJob: boolean): string[][] {
  // Rows that differ only in what the table does not show are one row.
  const alike = groupBy(members, ({ port, state, rateGbps, taken }) => [port, state, rateGbps, taken].join());
  return [...alike.values()].flatMap((same, index) =>
    same.slice(0, 1).map(({ port, state, rateGbps, taken }) => [
      index === 0 ? name.replace("rail ", "") : "",
      index === 0 ? network.replace(/^routed.*/, "routed").replace(/,.*| address seen/, "") : "",
      port,
      state.toUpperCase(),
      String(rateGbps ?? "-"),
      hasJob ? (taken ? "uses" : "-") : "",
      foldHostsBriefly(
        same.flatMap(({ hosts }) => hosts),
        28,
      ),
    ]),
  );
}

function choiceLines({ stack, hosts, path, reason, taken, rejected, settings }: Choice, style: Style): string[] {
  const gid = (index: number | undefined): string => (index === undefined ? "" : `, GID index ${index}`);
  return [
    ...wrap(`${STACK_TITLES[stack]} on ${foldHostsBriefly(hosts)}: ${path}`).map(style.strong),
    ...wrap(reason, "  why     "),
    ...taken.flatMap((port) => wrap(`${port.port}${gid(port.gidIndex)}: ${port.reason}`, "  takes   ")),
    ...rejected.flatMap((port) => wrap(`${port.port}: ${port.reason}`, "  leaves  ")),
    ...settings.flatMap((setting) => wrap(setting, "  reads   ")),
  ];
}
