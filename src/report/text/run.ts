import { groupBy, unique } from "../../model/collections.js";
import { foldHosts, foldHostsBriefly } from "../../model/hostlist.js";
import type { RankState, RunReport, Stop, Traffic } from "../../model/run-report.js";
import { shellCommand } from "../../model/shell.js";
import { count, printable } from "../../model/text.js";
import { checkVerdict, runVerdict } from "../verdict.js";
import { renderCheck } from "./check.js";
import { renderExplain } from "./explain.js";
import { findingBlocks } from "./findings.js";
import { paragraphs, table, wrap } from "./layout.js";
import { changeLines } from "./plan.js";
import type { Style } from "./style.js";

const LEAD = "wireup: ";
const MOST_RANK_GROUPS = 6;
const MOST_FRAMES = 12;

type Decision = Pick<RunReport, "launched" | "launch" | "warnings" | "check" | "plan">;

/** What wireup says before the job starts, or in its place. */
export function renderDecision({ launched, launch, warnings, check, plan }: Decision, style: Style): string {
  const cautions = warnings.flatMap((warning) => wrap(warning, LEAD)).map(style.warning);
  if (check && !launched) {
    const fix = plan ? "" : "--fix tries settings that mend it; ";
    return paragraphs(
      cautions,
      [renderCheck(check, style)],
      wrap(`Not launched. ${fix}--force launches anyway.`, LEAD),
    );
  }
  // No change may go unsaid, so the list is never cut.
  const changes = plan ? changeLines(plan, { ...style, verbose: true }) : [];
  const applied =
    plan && changes.length > 0
      ? [
          ...wrap("Applying the plan.", LEAD),
          ...changes,
          ...plan.reasons.flatMap((reason) => wrap(reason, "why   ")),
          ...plan.costs.flatMap((cost) => wrap(cost, "cost  ")),
          ...(style.verbose ? [printable(shellCommand(launch))] : []),
        ]
      : [];
  if (!check) return paragraphs(cautions, applied);
  if (style.verbose) return paragraphs(cautions, applied, [renderCheck(check, style)]);
  const { tone, text } = checkVerdict(check);
  return paragraphs(
    cautions,
    applied,
    check.planIsStale ? wrap("The cluster has changed since the plan was made.", LEAD).map(style.warning) : [],
    wrap(text, LEAD).map(style[tone]),
    ...findingBlocks(
      check.findings.filter(({ severity }) => severity !== "note"),
      style,
    ),
  );
}

export function describeRanks(alike: RankState[]): string {
  const [{ state, program } = { state: "", program: "" }] = alike;
  const numbers = unique(alike.flatMap(({ rank }) => (rank === undefined ? [] : String(rank))));
  const ranks = `rank${numbers.length > 1 ? "s" : ""} ${foldHosts(numbers).replace(/[[\]]/g, "")}`;
  const who = numbers.length > 0 ? ranks : `pid ${alike.map(({ pid }) => pid).join(", ")}`;
  return `${who} on ${foldHostsBriefly(unique(alike.map(({ host }) => host)))}: ${program}, ${state}`;
}

function rankLines(alike: RankState[], style: Style): string[] {
  const backtrace = alike[0]?.backtrace ?? [];
  const frames = style.verbose ? backtrace : backtrace.slice(-MOST_FRAMES);
  return [...wrap(describeRanks(alike), "  "), ...frames.flatMap((frame) => wrap(frame, "      ")).map(style.faint)];
}

/** Ranks that spin in one call are caught at different depths of it. */
export function rankGroups(ranks: readonly RankState[]): RankState[][] {
  const outerCalls = ({ program, state, backtrace }: RankState): string => [program, state, backtrace.slice(-6)].join();
  return [...groupBy(ranks, outerCalls).values()];
}

export function renderStop({ reason, ranks }: Stop, style: Style): string {
  const groups = rankGroups(ranks);
  const shown = style.verbose ? groups : groups.slice(0, MOST_RANK_GROUPS);
  const untraced = ranks.length > 0 && ranks.every(({ backtrace }) => backtrace.length === 0);
  return [
    ...wrap(`Stopping the job: ${reason}`, LEAD).map(style.error),
    ...shown.flatMap((alike) => rankLines(alike, style)),
    ...(groups.length > shown.length ? [`  and ${count(groups.length - shown.length, "more group")} (--verbose)`] : []),
    ...(untraced ? ["  No backtraces: gdb and eu-stack are missing, or may not attach."] : []),
  ].join("\n");
}

export function describeTraffic({ transport, includesIpoib }: Traffic): string {
  if (transport === "unknown") return "The port counters could not be read on every host.";
  if (transport === "tcp") return "The RDMA ports stayed idle, so what the hosts exchanged went over TCP.";
  const others = includesIpoib ? "other jobs' traffic and TCP over IPoIB" : "other jobs' traffic";
  return `The RDMA ports sent this while the job ran. Their counters include ${others}.`;
}

function trafficLines(traffic: Traffic, style: Style): string[] {
  const heading = wrap(describeTraffic(traffic), LEAD);
  if (traffic.transport !== "rdma") return traffic.transport === "tcp" ? heading.map(style.warning) : heading;
  const rows = traffic.rails.map(({ name, ports, sentPackets, busyHosts }) => [
    `  ${name}`,
    ports.join(","),
    count(sentPackets, "packet"),
    busyHosts.length > 0 ? `from ${foldHostsBriefly(busyHosts, 28)}` : "idle",
  ]);
  return [...heading, ...table(rows, ["left", "left", "right"]).map((line) => `  ${line.trimStart()}`)];
}

function failureBlocks(report: RunReport, style: Style): string[][] {
  const { explanation } = report;
  if (!explanation) return [];
  const { text } = runVerdict(report);
  const [first] = explanation.diagnoses;
  if (!first) return [wrap(`${text} Its output holds no failure that wireup knows.`, LEAD)];
  const diagnoses = style.verbose || first.confidence === "possible" ? explanation.diagnoses : [first];
  return [wrap(text, LEAD).map(style.error), [renderExplain({ ...explanation, diagnoses }, style)]];
}

/** What wireup says after the job. Empty where it has nothing to add. */
export function renderOutcome(report: RunReport, style: Style): string {
  return paragraphs(report.traffic ? trafficLines(report.traffic, style) : [], ...failureBlocks(report, style));
}
