import type { Finding } from "../../model/finding.js";
import { foldHostsBriefly } from "../../model/hostlist.js";
import { count, printable } from "../../model/text.js";
import { wrap } from "./layout.js";
import type { Style } from "./style.js";

const MOST_FINDINGS = 8;
const MOST_UNCHECKED = 6;

/** One block of lines for each finding. Notes are brief, and a long list is cut, unless the style is verbose. */
export function findingBlocks(findings: readonly Finding[], style: Style): string[][] {
  const shown = style.verbose ? findings : findings.slice(0, MOST_FINDINGS);
  const blocks = shown.map((finding) => findingLines(finding, style));
  const hidden = findings.length - shown.length;
  return hidden > 0 ? [...blocks, [`${count(hidden, "more finding")}: --verbose shows all.`]] : blocks;
}

function findingLines(finding: Finding, style: Style): string[] {
  const { severity, cause, hosts, message, evidence, consequence, fix, commands = [] } = finding;
  const where = hosts.length > 0 ? ` on ${printable(foldHostsBriefly(hosts, 45))}` : "";
  const head = [`${style[severity](`${severity}:`)} ${style.strong(cause)}${where}`, ...wrap(message, "  ")];
  if (finding.accepted) head.push(...wrap(finding.accepted, "  known   "));
  if (severity === "note" && !style.verbose) return head;
  return [
    ...head,
    ...evidence.flatMap((line, index) => wrap(line, index === 0 ? "  seen    " : "          ")),
    ...wrap(consequence, "  effect  "),
    ...wrap(fix, "  fix     "),
    // Never wrapped, so that they can be pasted.
    ...commands.map((command) => `            ${style.strong(printable(command))}`),
  ];
}

/** `2 errors, 1 warning`, or nothing. */
export function tally(findings: readonly Finding[]): string {
  return (["error", "warning", "note"] as const)
    .map((severity) => [severity, findings.filter((finding) => finding.severity === severity).length] as const)
    .filter(([, amount]) => amount > 0)
    .map(([severity, amount]) => count(amount, severity))
    .join(", ");
}

export function uncheckedLines(unchecked: readonly string[], style: Style): string[] {
  if (unchecked.length === 0) return [];
  const shown = style.verbose ? unchecked : unchecked.slice(0, MOST_UNCHECKED);
  const more = unchecked.length > shown.length ? [`  - and ${unchecked.length - shown.length} more (--verbose)`] : [];
  return ["Not checked:", ...shown.flatMap((line) => wrap(line, "  - ")), ...more].map(style.faint);
}
