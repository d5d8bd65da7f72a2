import type { Host } from "../../model/cluster.js";
import type { Prediction } from "../../model/prediction.js";
import { predicted, rejectAll } from "../prediction.js";

/** The library tried one fabric in vain and went on to another, so what stopped the first is no longer fatal. */
function afterFallback(failed: Prediction, next: Prediction): Prediction {
  if (next.transport === "none") return failed;
  const severity = next.transport === "tcp" ? "warning" : "note";
  return {
    ...next,
    reason: `${failed.path}: ${failed.reason}; ${next.reason}`,
    rejected: next.transport === "tcp" && failed.rejected.length > 0 ? failed.rejected : next.rejected,
    tcpRequested: false,
    settings: [...failed.settings, ...next.settings],
    faults: [...failed.faults.map((fault) => ({ ...fault, severity }) as const), ...next.faults],
  };
}

/** The first of a library's fabrics that starts. */
export function firstToStart<T>(fabrics: readonly [T, ...T[]], attempt: (fabric: T) => Prediction): Prediction {
  const [fabric, next, ...rest] = fabrics;
  const prediction = attempt(fabric);
  if (prediction.transport !== "none" || next === undefined) return prediction;
  return afterFallback(prediction, firstToStart([next, ...rest], attempt));
}

/** TCP counts as asked for, until `firstToStart` finds that it came after a failure. */
export function overTcp(host: Host): Prediction {
  const rejected = rejectAll(host, "the job uses TCP");
  return predicted(host, {
    path: "tcp",
    transport: "tcp",
    reason: "it uses TCP sockets",
    rejected,
    tcpRequested: true,
  });
}
