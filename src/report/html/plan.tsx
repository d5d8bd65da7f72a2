import type { VNode } from "preact";
import type { CheckReport } from "../../model/check-report.js";
import { groupBy } from "../../model/collections.js";
import { foldHosts } from "../../model/hostlist.js";
import type { Plan } from "../../model/plan.js";
import { shellCommand } from "../../model/shell.js";
import { listSome } from "../../model/text.js";
import { describeStacks } from "../text/check.js";
import { assignments, planVerdict } from "../text/plan.js";
import { FindingsAndFabric } from "./fabric.js";
import { Findings } from "./findings.js";
import { Page } from "./page.js";
import { clip, Field, Fold, Hosts, lines, Section, Shell, Some } from "./parts.js";

const UNRESOLVED = "No setting mends these";

export function PlanPage({ plan, check }: { plan: Plan; check?: CheckReport }): VNode {
  const { unresolved, soundHosts } = plan;
  return (
    <Page command="plan" verdict={planVerdict(plan)} subject={check && describeStacks(check.stacks)}>
      <PlanChanges plan={plan} />
      {check ? (
        <FindingsAndFabric report={check} findings={unresolved} findingsTitle={UNRESOLVED} title="With the plan" />
      ) : (
        <Findings findings={unresolved} title={UNRESOLVED} />
      )}
      {soundHosts?.length ? (
        <Section title="Without the hosts in error, these remain">
          <Shell lines={[foldHosts(soundHosts)]} />
        </Section>
      ) : null}
    </Page>
  );
}

export function PlanChanges({
  plan: { env, hosts, reasons, costs, launch, written = [] },
}: {
  plan: Plan;
}): VNode | null {
  const groups = [...groupBy(Object.entries(hosts), ([, own]) => JSON.stringify(own)).values()];
  const everywhere = assignments(env);
  if (everywhere.length + groups.length === 0) return null;
  return (
    <Section title="Settings">
      <dl class="card">
        <Field label="All hosts">{everywhere.length > 0 && <Shell lines={everywhere} />}</Field>
        <Field label="Per host">
          {groups.length > 0 && (
            <Some of={groups} noun="group">
              {(alike) => alike[0] && <OwnChanges names={alike.map(([name]) => name)} {...alike[0][1]} />}
            </Some>
          )}
        </Field>
        <Field label="Why">{lines(reasons)}</Field>
        <Field label="Cost">{lines(costs)}</Field>
        <Field label="Launch">{launch && <Shell lines={[shellCommand(launch)]} />}</Field>
        <Field label="Wrote">{clip(listSome(written))}</Field>
      </dl>
    </Section>
  );
}

function OwnChanges({ names, env, files }: Plan["hosts"][string] & { names: string[] }): VNode {
  const settings = assignments(env);
  return (
    <div class="own">
      <Hosts names={names} />
      {settings.length > 0 && <Shell lines={settings} />}
      {Object.entries(files).map(([name, text]) => (
        <Fold summary={`A new ${name}`}>
          <pre>{clip(text)}</pre>
        </Fold>
      ))}
    </div>
  );
}
