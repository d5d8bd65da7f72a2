import type { HostPort } from "../model/ports.js";
import type { Prediction, RejectedPort } from "../model/prediction.js";
import type { Scene } from "./scene.js";

/**
 * The ports that a host lost for this reason and that the job would miss. Spare ports are normal, so a port counts
 * only if a setting names it, most other hosts use its rail, or the host is left with nothing.
 */
export function missedPorts(scene: Scene, prediction: Prediction, why: RejectedPort["why"]): RejectedPort[] {
  const lost = prediction.rejected.filter((rejection) => rejection.why === why);
  if (lost.length === 0 || prediction.transport === "unknown") return [];
  const hasAddress = (place?: HostPort): boolean =>
    place !== undefined && scene.fabric.attachment(place).addresses.length > 0;
  const missed = lost.filter(({ place, named }) => {
    const rail = scene.fabric.railOf(place);
    const takers = (rail && scene.takers.get(rail)) ?? [];
    const lead = takers.length * 2 - (rail?.ports.length ?? 0);
    // With no majority either way, a port that was never given an address like its peer's is a spare.
    const isSpare = (): boolean => hasAddress(takers[0]?.place) && !hasAddress(place);
    return named || (takers.length > 0 && (lead > 0 || (lead === 0 && !isSpare())));
  });
  if (missed.length > 0 || prediction.taken.length > 0) return missed;
  // A cable is in a port that waits in INIT, so the others are likely spares.
  const cabled = lost.filter(({ place }) => place.port.state !== "down");
  return cabled.length > 0 ? cabled : lost;
}
