import type { Host } from "../model/cluster.js";
import { canOpen, type HostPort, isUp, portsOf } from "../model/ports.js";
import type { Prediction, RejectedPort } from "../model/prediction.js";

type Essentials = Pick<Prediction, "path" | "transport" | "reason">;

/** Fills in the parts of a prediction that a model has nothing to say about. */
export function predicted(host: Host, parts: Essentials & Partial<Prediction>): Prediction {
  return {
    host,
    taken: [],
    rejected: [],
    pairing: "position",
    peerFallback: false,
    settings: [],
    faults: [],
    assumptions: [],
    ...parts,
  };
}

/**
 * The first steps of every verbs library: apply the user's filter, open the device, test the port's state.
 * `excluded` gives the reason why a setting leaves a port out.
 */
export function screenPorts(
  host: Host,
  excluded: (place: HostPort) => string | undefined = () => undefined,
): { usable: HostPort[]; rejected: RejectedPort[] } {
  const usable: HostPort[] = [];
  const rejected: RejectedPort[] = [];
  for (const place of portsOf(host)) {
    const reason = excluded(place);
    if (reason) rejected.push({ place, why: "filtered", reason });
    else if (!canOpen(place)) rejected.push({ place, why: "unopenable", reason: "libibverbs cannot open the device" });
    else if (!isUp(place.port))
      rejected.push({ place, why: "down", reason: `it is ${place.port.state.toUpperCase()}` });
    else usable.push(place);
  }
  return { usable, rejected };
}

/** For a prediction in which no port is used, whatever its state. */
export function rejectAll(host: Host, reason: string): RejectedPort[] {
  return portsOf(host).map((place) => ({ place, why: "unsuitable", reason }));
}

/** The P_Key at an index of the port's table: 0 if that entry is empty, and unknown if the table was not seen. */
export function pkeyAt({ port: { linkLayer, pkeys } }: HostPort, index: number): number | undefined {
  if (linkLayer !== "infiniband" || !pkeys) return undefined;
  return pkeys.find((entry) => entry.index === index)?.key ?? 0;
}
