import type { HostPort } from "../../model/ports.js";
import type { HostOutcome, Stack, Steering } from "../stack.js";
import { compareProviders, providerIn } from "./compare.js";
import { predictOfi } from "./predict.js";
import { PROVIDERS } from "./providers.js";
import { ofiSettings } from "./settings.js";

export { predictOfi };

const SCORED = ["verbs;ofi_rxm", "psm3", "tcp", "sockets"];

export const libfabric: Stack = {
  name: "libfabric",
  versions: { oldest: "1.6", newest: "2.6", usual: "1.22" },
  provenBy: ({ prediction }) => (SCORED.includes(providerIn(prediction.path) ?? "tcp") ? "lab" : "source"),
  layers: ({ prediction }) => (/\bofi (ucx|mlx)/.test(prediction.path) ? ["ucx"] : []),
  settings: ofiSettings,
  predict: (context) => predictOfi(context),
  compare: compareProviders,
  steer,
};

/** First within the provider that the host takes; then under verbs or psm3, which suit most adapters. */
function steer({ context, prediction }: HostOutcome, ports: readonly HostPort[]): (Steering | undefined)[] {
  const current = Object.values(PROVIDERS).find(({ label }) => label === providerIn(prediction.path));
  const env = current?.steer?.(context, ports);
  const switched = [PROVIDERS.verbs, PROVIDERS.psm3].map((provider) => {
    const within = ports.every(provider.drives) && provider.steer?.(context, ports);
    return within ? { env: { FI_PROVIDER: provider.label, ...within } } : undefined;
  });
  return [env && { env }, ...switched];
}
