import type { Finding } from "../../../model/finding.js";
import type { HostPort } from "../../../model/ports.js";
import type { Prediction } from "../../../model/prediction.js";
import { predicted } from "../../prediction.js";
import type { HostOutcome, RankContext, Settings, Steering } from "../../stack.js";

export function predictOpenib(context: RankContext, _mca: Settings): Prediction {
  return predicted(context.host, { path: "btl openib", transport: "unknown", reason: "openib is not modelled" });
}

export function compareOpenib(
  _outcomes: readonly HostOutcome[],
  _mcaOf: (context: RankContext) => Settings,
): Finding[] {
  return [];
}

export function steerOpenib(_outcome: HostOutcome, ports: readonly HostPort[]): (Steering | undefined)[] {
  return [{ env: { OMPI_MCA_btl_openib_if_include: ports.map(({ name }) => name).join(",") } }];
}
