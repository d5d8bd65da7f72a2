import type { VNode } from "preact";
import type { Cluster, Host } from "../../model/cluster.js";
import { groupBy } from "../../model/collections.js";
import { foldHostsBriefly } from "../../model/hostlist.js";
import { portsOf } from "../../model/ports.js";
import { count } from "../../model/text.js";
import { hostFacts, noticesOf, portRow, surveySummary } from "../text/survey.js";
import { Page } from "./page.js";
import { clip, Field, HostsCard, moment, Remarks, Section, Some } from "./parts.js";
import { Table } from "./table.js";

const MOST_GROUPS = 40;
const HEADINGS = ["Port", "State", "Link", "Gb/s", "MTU", "Interface", "Network"];

function looksOf(host: Host): { ports: string[][]; facts: [string, string | undefined][] } {
  return { ports: portsOf(host).map((place) => portRow(place, false)), facts: hostFacts(host, false) };
}

export function SurveyPage({ cluster: { hosts, surveyedAt, remarks = [] } }: { cluster: Cluster }): VNode {
  const reached = hosts.filter(({ unreachable }) => !unreachable);
  const groups = [...groupBy(reached, (host) => JSON.stringify(looksOf(host))).values()];
  const usual = groups.sort((a, b) => b.length - a.length)[0]?.[0];
  const tone = reached.length < hosts.length ? "warning" : undefined;
  return (
    <Page
      command="survey"
      verdict={{ tone, text: surveySummary(hosts, reached) }}
      subject={surveyedAt && `Surveyed ${moment(surveyedAt)}`}
    >
      <Remarks title="Remarks" texts={[...noticesOf(hosts, foldHostsBriefly), ...remarks]} />
      {usual && (
        <Section title={`${count(groups.length, "kind")} of host`}>
          <Some of={groups} noun="kind" most={MOST_GROUPS}>
            {(alike) => alike[0] && <Kind host={alike[0]} usual={usual} names={alike.map(({ name }) => name)} />}
          </Some>
        </Section>
      )}
    </Page>
  );
}

/** What differs from the commonest kind of host is marked. */
function Kind({ host, usual, names }: { host: Host; usual: Host; names: string[] }): VNode {
  const [own, common] = [looksOf(host), looksOf(usual)];
  const beside = (text: string, usualText: string | undefined): VNode | string =>
    text === usualText ? clip(text) : <mark>{clip(text)}</mark>;
  const rows = own.ports.map((row) => {
    const usualRow = common.ports.find(([port]) => port === row[0]);
    return row.map((cell, column) => beside(cell, usualRow?.[column]));
  });
  return (
    <HostsCard names={names}>
      {rows.length > 0 && <Table label="Ports" headings={HEADINGS} rows={rows} figures={[3, 4]} />}
      <dl>
        {own.facts.map(([label, text], at) => (
          <Field label={label.replace(/^./, (letter) => letter.toUpperCase())}>
            {text && beside(text, common.facts[at]?.[1])}
          </Field>
        ))}
      </dl>
    </HostsCard>
  );
}
