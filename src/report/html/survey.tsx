import type { VNode } from "preact";
import type { Cluster, Host } from "../../model/cluster.js";
import { groupBy } from "../../model/collections.js";
import { foldHostsBriefly } from "../../model/hostlist.js";
import { portsOf } from "../../model/ports.js";
import { count } from "../../model/text.js";
import { hostFacts, noticesOf, portRow, surveySummary } from "../text/survey.js";
import { Page } from "./page.js";
import { clip, Field, Hosts, moment, Remarks, Section, Some, Table } from "./parts.js";

const MOST_GROUPS = 40;

function looksOf(host: Host): { ports: string[][]; facts: [string, string | undefined][] } {
  return { ports: portsOf(host).map((place) => portRow(place, false)), facts: hostFacts(host, false) };
}

export function SurveyPage({ cluster: { hosts, surveyedAt, remarks = [] } }: { cluster: Cluster }): VNode {
  const reached = hosts.filter(({ unreachable }) => !unreachable);
  const groups = [...groupBy(reached, (host) => JSON.stringify(looksOf(host))).values()];
  const tone = reached.length < hosts.length ? "warning" : undefined;
  return (
    <Page
      command="survey"
      verdict={{ tone, text: surveySummary(hosts, reached) }}
      subject={surveyedAt && `Surveyed ${moment(surveyedAt)}`}
    >
      <Remarks title="Remarks" texts={[...noticesOf(hosts, foldHostsBriefly), ...remarks]} />
      {groups.length > 0 && (
        <Section title={`${count(groups.length, "kind")} of host`}>
          <Some of={groups.sort((a, b) => b.length - a.length)} noun="kind" most={MOST_GROUPS}>
            {(alike) => alike[0] && <Kind host={alike[0]} names={alike.map(({ name }) => name)} />}
          </Some>
        </Section>
      )}
    </Page>
  );
}

function Kind({ host, names }: { host: Host; names: string[] }): VNode {
  const { ports, facts } = looksOf(host);
  return (
    <article class="card stack">
      <div class="heading">
        <b>
          <Hosts names={names} />
        </b>
        <span class="aside">{count(names.length, "host")}</span>
      </div>
      {ports.length > 0 && (
        <Table
          label="Ports"
          headings={["Port", "State", "Link", "Gb/s", "MTU", "Interface", "Network"]}
          rows={ports.map(([name = "", state, ...rest]) => [
            <code>{clip(name, 80)}</code>,
            state === "ACTIVE" ? state : <b class="warning">{state}</b>,
            ...rest,
          ])}
          figures={[3, 4]}
        />
      )}
      <dl>
        {facts.map(([label, text]) => (
          <Field label={label.replace(/^./, (letter) => letter.toUpperCase())}>{text && clip(text)}</Field>
        ))}
      </dl>
    </article>
  );
}
