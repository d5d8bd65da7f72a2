import { groupBy, unique } from "../../model/collections.js";
import type { Change, DiffReport } from "../../model/diff-report.js";
import { foldHosts, foldHostsBriefly } from "../../model/hostlist.js";
import { count } from "../../model/text.js";
import { paragraphs, wrap } from "./layout.js";
import type { Style } from "./style.js";

const MOST_GROUPS = 8;
const MOST_LINES = 10;
/** A fact that changed in more ways than this, such as each host's address, is one line. */
const MOST_VARIANTS = 3;

export function renderDiff(report: DiffReport, style: Style): string {
  const fold = style.verbose ? foldHosts : foldHostsBriefly;
  const lines = [...groupBy(report.changes, ({ subject, fact }) => `${subject} ${fact}`).values()].flatMap(
    (variants) =>
      variants.length > MOST_VARIANTS && !style.verbose
        ? summary(variants)
        : variants.map((change) => ({ hosts: change.hosts, text: describe(change) })),
  );
  const groups = [...groupBy(lines, ({ hosts }) => foldHosts(hosts)).values()];
  const shown = style.verbose ? groups : groups.slice(0, MOST_GROUPS);
  const blocks = shown.map((group) => {
    const kept = style.verbose ? group : group.slice(0, MOST_LINES);
    return [
      ...wrap(fold(group[0]?.hosts ?? [])).map(style.strong),
      ...kept.flatMap(({ text }) => wrap(text, "    ").map((line, at) => (at === 0 ? line.slice(2) : line))),
      ...(group.length > kept.length ? [`  and ${group.length - kept.length} more: --verbose shows all.`] : []),
    ];
  });
  const hidden = groups.length - shown.length;
  return paragraphs(
    [style.strong(diffVerdict(report))],
    [
      ...(report.addedHosts.length > 0 ? wrap(fold(report.addedHosts), "only in NEW  ") : []),
      ...(report.removedHosts.length > 0 ? wrap(fold(report.removedHosts), "only in OLD  ") : []),
    ],
    ...blocks,
    hidden > 0 ? [`${count(hidden, "more group")} of hosts: --verbose shows all.`] : [],
  );
}

export function diffVerdict({ changes, compared }: DiffReport): string {
  if (compared === 0) return "The two have no host in common.";
  const changed = unique(changes.flatMap(({ hosts }) => hosts)).length;
  return changed === 0
    ? `No change on ${count(compared, "host")}.`
    : `Changes on ${changed.toLocaleString("en-US")} of ${count(compared, "host")}.`;
}

function describe({ subject, fact, before, after }: Change): string {
  const rise = fact.startsWith("counter ") ? ` (+${Number(after) - Number(before)})` : "";
  return `${subject} ${fact}: ${before ?? "none"} -> ${after ?? "none"}${rise}`.trim();
}

/** The example is the largest rise, where the values are numbers. */
function summary(variants: readonly Change[]): { hosts: string[]; text: string } {
  const rise = ({ before, after }: Change): number => Number(after) - Number(before);
  const example = variants.reduce((largest, change) => (rise(change) > rise(largest) ? change : largest));
  const text = `${describe(example)} on ${example.hosts[0]}, and other values on the rest`;
  return { hosts: variants.flatMap(({ hosts }) => hosts), text };
}
