import { CAUSES } from "../../model/causes.js";
import { groupBy } from "../../model/collections.js";
import type { Diagnosis, ExplainReport, LogLine } from "../../model/explain-report.js";
import { foldHostsBriefly } from "../../model/hostlist.js";
import { count, printable } from "../../model/text.js";
import { paragraphs, wrap } from "./layout.js";
import type { Style } from "./style.js";

const MOST_DIAGNOSES = 4;
const MOST_QUOTES = 3;
const INDENT = " ".repeat(10);

export function renderExplain(report: ExplainReport, style: Style): string {
  const { diagnoses, fallout, harmless, debugSettings } = report;
  const shown = style.verbose ? diagnoses : worthShowing(diagnoses);
  // Candidates for one message share its evidence, which is shown once.
  const groups = [...groupBy(shown, ({ message }) => message).values()];
  return paragraphs(
    ...groups.flatMap((group) => group.map((diagnosis, place) => diagnosisLines(diagnosis, place === 0, style))),
    debugSettings.length > 0
      ? wrap(
          `The log does not settle it. Run again with ${debugSettings.join(" ")}, or add the hosts' facts with --from.`,
        )
      : [],
    ...(style.verbose ? [listing("Fallout", fallout, style), listing("Harmless", harmless, style)] : []),
    summary(report, diagnoses.length - shown.length, style),
  );
}

/** Once a cause stands out, mere possibilities are noise. */
export function worthShowing(diagnoses: Diagnosis[]): Diagnosis[] {
  const firm = diagnoses.filter(({ confidence }) => confidence !== "possible");
  return (firm[0] === diagnoses[0] ? firm : diagnoses).slice(0, MOST_DIAGNOSES);
}

function diagnosisLines(diagnosis: Diagnosis, withEvidence: boolean, style: Style): string[] {
  const { cause, confidence, severity, hosts, message, lines, facts, fix, next } = diagnosis;
  const where = hosts.length > 0 ? ` on ${printable(foldHostsBriefly(hosts, 40))}` : "";
  const quotes = style.verbose ? lines : lines.slice(0, MOST_QUOTES);
  return [
    `${style[severity](`${confidence}:`)} ${style.strong(cause)}${where}`,
    ...wrap(withEvidence ? message : CAUSES[cause].meaning, "  "),
    ...(withEvidence
      ? quotes.flatMap((quote, index) => quoteLines(quote, index === 0 ? "  log     " : INDENT, style))
      : []),
    ...facts.flatMap((fact, index) => wrap(fact, index === 0 ? "  facts   " : INDENT)),
    // Never wrapped, so that it can be pasted.
    ...(next ? [`  check   ${style.strong(next)}`] : []),
    ...wrap(fix, "  fix     "),
  ];
}

export function placeOf({ file, line, count: repeats, hosts, event }: LogLine): string {
  const notes = [
    event.status ?? event.errno,
    repeats > 1 && count(repeats, "time"),
    hosts.length > 1 && `from ${foldHostsBriefly(hosts, 40)}`,
  ].filter(Boolean);
  return `${file}:${line}${notes.length > 0 ? ` (${notes.join(", ")})` : ""}`;
}

function quoteLines(quote: LogLine, lead: string, style: Style): string[] {
  return [...wrap(placeOf(quote), lead).map(style.faint), ...wrap(quote.text, `${" ".repeat(lead.length)}  `)];
}

function listing(title: string, quotes: (LogLine & { reason?: string })[], style: Style): string[] {
  const lines = quotes.flatMap((quote) => [
    ...quoteLines(quote, "  ", style),
    ...(quote.reason ? wrap(quote.reason, "    = ") : []),
  ]);
  return lines.length > 0 ? [style.strong(title), ...lines] : [];
}

function summary({ logs, diagnoses, fallout, harmless }: ExplainReport, hidden: number, style: Style): string[] {
  const total = (quotes: LogLine[]): number => quotes.reduce((sum, quote) => sum + quote.count, 0);
  const read = count(
    logs.reduce((sum, { lines }) => sum + lines, 0),
    "line",
  );
  const aside = [
    hidden > 0 && count(hidden, "weaker candidate"),
    fallout.length > 0 && `${count(total(fallout), "line")} of fallout`,
    harmless.length > 0 && count(total(harmless), "harmless message"),
  ].filter(Boolean);
  const lead = diagnoses.length > 0 ? `Read ${read}.` : `No known failure in ${read}.`;
  return wrap(aside.length > 0 && !style.verbose ? `${lead} --verbose shows ${aside.join(", ")}.` : lead);
}
