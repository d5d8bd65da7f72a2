import type { Fault } from "../../model/finding.js";
import { portsOf } from "../../model/ports.js";
import type { Prediction } from "../../model/prediction.js";
import { describeSetting, type Setting } from "../../model/setting.js";
import { predicted, rejectAll } from "../prediction.js";
import type { RankContext } from "../stack.js";
import { ofiBehaviour, type ProviderName } from "./history.js";
import type { Consumer, Offer, Provider } from "./provider.js";
import { PLAIN_CONSUMER, PROVIDERS, providerFilter } from "./providers.js";
import { ofiSettings } from "./settings.js";

/** Real providers that have no model here. */
const UNMODELLED = /^(cxi|opx|psm|gni|usnic|mverbs|lnx|udp|lpp|bgq|netdir|ofi_mrail)\b/;

interface Attempt {
  provider: Provider;
  offer: Offer;
}

/**
 * The provider and ports that ranks on one host take.
 * `ownFilter` is the calling library's own list of providers, in FI_PROVIDER's syntax. Both lists must permit one.
 */
export function predictOfi(
  context: RankContext,
  ownFilter?: string | Setting,
  consumer: Consumer = PLAIN_CONSUMER,
): Prediction {
  const { host } = context;
  const settings = ofiSettings(context);
  const given = [settings.get("FI_PROVIDER"), ownFilter].filter((filter) => filter !== undefined);
  const filters = given.map((filter) => providerFilter(typeof filter === "string" ? filter : filter.value));
  const filterSettings = given.filter((filter) => typeof filter !== "string");
  const asked = filters.flatMap(({ negated, names }) => (negated ? [] : names));
  const built = builtProviders(context, consumer, asked);
  const permitted = built.filter(({ label }) => filters.every(({ permits }) => permits(label)));

  const attempts: Attempt[] = [];
  for (const provider of permitted) {
    const offer = provider.offer(context, settings, consumer);
    attempts.push({ provider, offer });
    if (offer.transport !== "none" || offer.final) break;
  }
  const winner = attempts.find(({ offer }) => offer.transport !== "none");
  // The provider that is meant for this hardware tells best why no port was taken.
  const fitting =
    attempts.find(({ offer }) => offer.final) ??
    attempts.find(({ provider }) => portsOf(host).some(provider.drives)) ??
    attempts[0];
  const common = {
    settings: [...filterSettings, ...attempts.flatMap(({ offer }) => offer.settings ?? [])],
    faults: attempts.flatMap(({ offer }) => offer.faults ?? []),
    assumptions: [...(winner?.offer.assumptions ?? []), ...buildAssumptions(context, consumer, asked)],
  };
  const foreign = asked.find((name) => UNMODELLED.test(name) && mayBeBuilt(context, name));
  if (foreign && winner?.offer.transport !== "rdma") {
    return predicted(host, { path: `ofi ${foreign}`, transport: "unknown", reason: `${foreign} is not modelled` });
  }
  const betterProvider = (): string | undefined =>
    built.find((provider) => provider.offer(context, settings, consumer).transport === "rdma")?.label;
  if (!winner) {
    const offer = fitting?.offer ?? { taken: [], rejected: rejectAll(host, "no provider is permitted") };
    const explained = common.faults.length > 0 || explainsItself(offer);
    const faults = explained ? asFatal(common.faults) : [noProvider(filterSettings, built, betterProvider())];
    const reason = "libfabric has no permitted provider that can start";
    return predicted(host, { path: "ofi", reason, ...offer, ...common, transport: "none", faults });
  }
  const { provider, offer } = winner;
  const path = `ofi ${provider.label}`;
  if (offer.transport !== "tcp") {
    return predicted(host, {
      path,
      reason: `${provider.label} is the first provider that can start`,
      ...offer,
      ...common,
    });
  }
  const better = betterProvider();
  const barred = filterSettings.length > 0 && !permitted.some(({ steer }) => steer);
  return predicted(host, {
    path,
    reason: tcpReason(provider, barred ? filterSettings : [], better),
    tcpRequested: barred,
    ...offer,
    ...common,
    ...(fitting && { rejected: fitting.offer.rejected, filter: fitting.offer.filter }),
    ...(better && { rdmaSettings: preferring(better, filterSettings) }),
  });
}

function builtProviders(context: RankContext, consumer: Consumer, asked: string[]): Provider[] {
  const listed = listedProviders(context);
  const { lacks } = ofiBehaviour(context.version("libfabric"));
  const isBuilt = (name: ProviderName): boolean => {
    if (consumer.bundled) return consumer.bundled.includes(name);
    if (listed) return listed.includes(name === "rxd" ? "verbs" : name);
    const versionKnown = context.library("libfabric")?.version !== undefined;
    if (asked.includes(name)) return !(versionKnown && lacks.includes(name));
    return !lacks.includes(name) && !PROVIDERS[name].optional;
  };
  return consumer.order.filter(isBuilt).map((name) => PROVIDERS[name]);
}

function listedProviders(context: RankContext): string[] | undefined {
  const components = context.library("libfabric")?.components;
  return components?.length ? components : undefined;
}

function mayBeBuilt(context: RankContext, name: string): boolean {
  return listedProviders(context)?.includes(name.replace(/;.*/, "")) ?? true;
}

function buildAssumptions(context: RankContext, consumer: Consumer, asked: string[]): string[] {
  if (consumer.bundled || listedProviders(context)) return [];
  const assumed = asked.length > 0 ? "those that the job names" : "efa, psm2, verbs and tcp";
  return [`libfabric's providers were not seen; ${assumed} are taken to be built.`];
}

function tcpReason({ label }: Provider, barring: Setting[], better: string | undefined): string {
  if (barring.length > 0) return `${barring.map(describeSetting).join(" with ")} permits no RDMA provider`;
  return better ? `the ${label} provider is preferred to ${better}` : "no RDMA provider of libfabric can start";
}

function preferring(label: string, filters: Setting[]): Record<string, string> {
  const names = filters.length > 0 ? filters.map(({ name }) => name) : ["FI_PROVIDER"];
  return Object.fromEntries(names.map((name) => [name, label]));
}

/** The common rules report these. */
function explainsItself({ rejected, unmatched = [] }: Pick<Offer, "rejected" | "unmatched">): boolean {
  return unmatched.length > 0 || rejected.some(({ why }) => why !== "filtered" && why !== "unsuitable");
}

/** With no provider left, what made one withdraw is fatal. */
function asFatal(faults: Fault[]): Fault[] {
  if (faults.some(({ severity }) => severity === "error")) return faults;
  const consequence = 'No other provider is permitted, so start-up fails in fi_getinfo with "No data available".';
  return faults.map((fault) => ({ ...fault, severity: "error", consequence }));
}

function noProvider(filters: Setting[], built: Provider[], better: string | undefined): Fault {
  return {
    cause: "transport-unavailable",
    severity: "error",
    message: "No libfabric provider that the job permits can run on this hardware.",
    evidence: [...filters.map(describeSetting), `providers: ${built.map(({ label }) => label).join(", ")}`],
    consequence: 'Start-up fails in fi_getinfo with "No data available".',
    fix: "Name one provider that is built and suits the adapters; fi_info -l lists them.",
    ...(better && { settings: preferring(better, filters) }),
    blame: "job",
  };
}
