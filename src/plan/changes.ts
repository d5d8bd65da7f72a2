import { commonest, unique } from "../model/collections.js";
import type { EnvChanges } from "../model/finding.js";
import type { Changes } from "../model/plan.js";
import type { Steering } from "../stacks/stack.js";

export const NO_CHANGES: Changes = { env: {}, hosts: {} };

/** Where both set a name, the later wins on every host. */
export function combine(earlier: Changes, later: Changes): Changes {
  const hosts = unique([...Object.keys(earlier.hosts), ...Object.keys(later.hosts)]).map((host) => {
    const [before, after] = [earlier.hosts[host], later.hosts[host]];
    const kept = Object.entries(before?.env ?? {}).filter(([name]) => !(name in later.env));
    return [
      host,
      { env: { ...Object.fromEntries(kept), ...after?.env }, files: { ...before?.files, ...after?.files } },
    ] as const;
  });
  return withoutIdleHosts({ ...earlier.env, ...later.env }, hosts);
}

/** A value that most hosts need is made job-wide, and the rest get their own. */
export function gather(byHost: ReadonlyMap<string, Steering>): Changes {
  const all = [...byHost.values()];
  const env: EnvChanges = {};
  for (const name of unique(all.flatMap((steering) => Object.keys(steering.env)))) {
    const usual = commonest(all, (steering) => steering.env[name])?.env[name];
    const holders = all.filter((steering) => steering.env[name] === usual).length;
    if (usual !== undefined && holders * 2 > all.length && all.every((steering) => name in steering.env))
      env[name] = usual;
  }
  const hosts = [...byHost].map(([host, { env: own, files = {} }]) => {
    const differing = Object.entries(own).filter(([name, value]) => env[name] !== value);
    return [host, { env: Object.fromEntries(differing), files }] as const;
  });
  return withoutIdleHosts(env, hosts);
}

/** Each way to leave out one name: job-wide, or on all the hosts that have their own value. */
export function* reductions({ env, hosts }: Changes): Generator<Changes> {
  const without = <T>(record: Record<string, T>, name: string): Record<string, T> =>
    Object.fromEntries(Object.entries(record).filter(([key]) => key !== name));
  for (const name of Object.keys(env)) yield { env: without(env, name), hosts };
  const entries = Object.entries(hosts);
  for (const name of unique(entries.flatMap(([, own]) => [...Object.keys(own.env), ...Object.keys(own.files)]))) {
    yield withoutIdleHosts(
      env,
      entries.map(([host, own]) => [host, { env: without(own.env, name), files: without(own.files, name) }] as const),
    );
  }
}

/** A value for one host weighs more than any few job-wide ones, since it needs a wrapper around every rank. */
export function sizeOf({ env, hosts }: Changes): number {
  const own = Object.values(hosts).reduce(
    (sum, host) => sum + Object.keys(host.env).length + 2 * Object.keys(host.files).length,
    0,
  );
  return Object.keys(env).length + own + (own > 0 ? 4 : 0);
}

export function withoutIdleHosts(
  env: EnvChanges,
  hosts: readonly (readonly [string, Changes["hosts"][string]])[],
): Changes {
  return {
    env,
    hosts: Object.fromEntries(
      hosts.filter(([, own]) => Object.keys(own.env).length + Object.keys(own.files).length > 0),
    ),
  };
}
