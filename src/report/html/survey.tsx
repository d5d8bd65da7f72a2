import type { VNode } from "preact";
import type { Cluster } from "../../model/cluster.js";
import { foldHostsBriefly } from "../../model/hostlist.js";
import { count } from "../../model/text.js";
import { type Kind, kindsOf, noticesOf, PORT_HEADINGS } from "../content/survey.js";
import { surveyHeadline } from "../verdict.js";
import { Page } from "./page.js";
import { clip, Field, HostsCard, moment, Remarks, Section, Some } from "./parts.js";
import { Table } from "./table.js";

const MOST_KINDS = 40;

export function SurveyPage({ cluster }: { cluster: Cluster }): VNode {
  const kinds = kindsOf(cluster);
  const [usual] = kinds;
  const subject = cluster.surveyedAt && `Surveyed ${moment(cluster.surveyedAt)}`;
  return (
    <Page command="survey" verdict={surveyHeadline(cluster)} subject={subject}>
      <Remarks title="Remarks" texts={noticesOf(cluster, foldHostsBriefly)} />
      {usual && (
        <Section title={`${count(kinds.length, "kind")} of host`}>
          <Some of={kinds} noun="kind" most={MOST_KINDS}>
            {(kind) => <KindCard kind={kind} usual={usual} />}
          </Some>
        </Section>
      )}
    </Page>
  );
}

/** What differs from the commonest kind of host is marked. */
function KindCard({ kind, usual }: { kind: Kind; usual: Kind }): VNode {
  const beside = (text: string, usualText: string | undefined): VNode | string =>
    text === usualText ? clip(text) : <mark>{clip(text)}</mark>;
  const rows = kind.ports.map((row) => {
    const usualRow = usual.ports.find(([port]) => port === row[0]);
    return row.map((cell, column) => beside(cell, usualRow?.[column]));
  });
  return (
    <HostsCard names={kind.names}>
      {rows.length > 0 && <Table label="Ports" headings={PORT_HEADINGS} rows={rows} figures={[3, 4]} />}
      <dl>
        {kind.facts.map(([label, text], at) => (
          <Field label={label.replace(/^./, (letter) => letter.toUpperCase())}>
            {text && beside(text, usual.facts[at]?.[1])}
          </Field>
        ))}
      </dl>
    </HostsCard>
  );
}
