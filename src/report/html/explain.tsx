import type { VNode } from "preact";
import { CAUSES } from "../../model/causes.js";
import type { Diagnosis, ExplainReport, LogLine } from "../../model/explain-report.js";
import { count, listSome } from "../../model/text.js";
import { placeOf, worthShowing } from "../text/explain.js";
import { explainVerdict } from "../verdict.js";
import { CauseHeading } from "./findings.js";
import { Page } from "./page.js";
import { clip, Field, Fold, Hosts, lines, Prose, Section, Shell, Some } from "./parts.js";

const MOST_QUOTES = 5;
const MOST_ASIDE = 30;
const LONGEST_CONTEXT = 400;

export function ExplainPage({ report }: { report: ExplainReport }): VNode {
  const logs = listSome(report.logs.map(({ file, lines }) => `${file} (${count(lines, "line")})`));
  return (
    <Page command="explain" verdict={explainVerdict(report)} subject={logs}>
      <Explanation report={report} />
    </Page>
  );
}

export function Explanation({ report }: { report: ExplainReport }): VNode {
  const { diagnoses, fallout, harmless, debugSettings } = report;
  const firm = worthShowing(diagnoses);
  const weaker = diagnoses.filter((diagnosis) => !firm.includes(diagnosis));
  // Candidates for one message share its evidence, which is shown once.
  const cards = (some: Diagnosis[]): VNode[] =>
    some.map((diagnosis) => (
      <DiagnosisCard diagnosis={diagnosis} quoted={some.find(({ message }) => message === diagnosis.message)} />
    ));
  return (
    <>
      {firm.length > 0 && <Section title="Diagnosis">{cards(firm)}</Section>}
      {debugSettings.length > 0 && (
        <Section title="The log does not settle it">
          {lines(["Add the hosts' facts with `--from`, or run again with these settings:"])}
          <Shell lines={debugSettings} />
        </Section>
      )}
      {weaker.length + fallout.length + harmless.length > 0 && (
        <Section title="Also in the log">
          {weaker.length > 0 && <Fold summary={count(weaker.length, "weaker candidate")}>{cards(weaker)}</Fold>}
          <Quotes summary={`${count(fallout.length, "message")} that followed from the failure`} quotes={fallout} />
          <Quotes summary={count(harmless.length, "harmless message")} quotes={harmless} />
        </Section>
      )}
    </>
  );
}

function DiagnosisCard({ diagnosis, quoted }: { diagnosis: Diagnosis; quoted: Diagnosis | undefined }): VNode {
  const { cause, confidence, severity, hosts, message, facts, fix, next } = diagnosis;
  const withEvidence = quoted === diagnosis;
  return (
    <article class="card">
      <CauseHeading tone={severity} level={confidence} cause={cause} />
      <p class="message">
        <Prose text={withEvidence ? message : CAUSES[cause].meaning} />
      </p>
      <dl>
        <Field label="Hosts">{hosts.length > 0 && <Hosts names={hosts} />}</Field>
        <Field label="Log">
          {withEvidence && (
            <Some of={diagnosis.lines} noun="message" most={MOST_QUOTES}>
              {(quote) => <Quote quote={quote} />}
            </Some>
          )}
        </Field>
        <Field label="Facts">{lines(facts)}</Field>
        <Field label="Check">{next && <Shell lines={[next]} />}</Field>
        <Field label="Fix">{lines([fix])}</Field>
      </dl>
    </article>
  );
}

function Quotes({ summary, quotes }: { summary: string; quotes: (LogLine & { reason?: string })[] }): VNode | null {
  if (quotes.length === 0) return null;
  return (
    <Fold summary={summary}>
      <Some of={quotes} noun="message" most={MOST_ASIDE}>
        {(quote) => <Quote quote={quote} reason={quote.reason} />}
      </Some>
    </Fold>
  );
}

/** A line of the log between its neighbours. */
function Quote({ quote, reason }: { quote: LogLine; reason?: string }): VNode {
  const { line, text, before, after } = quote;
  return (
    <figure class="log">
      <figcaption>
        {clip(placeOf(quote))}
        {reason && `. ${reason}`}
      </figcaption>
      {[...before, text, ...after].map((content, at) => (
        <div>
          <span>{line - before.length + at}</span>
          {at === before.length ? <mark>{clip(content)}</mark> : <samp>{clip(content, LONGEST_CONTEXT)}</samp>}
        </div>
      ))}
    </figure>
  );
}
