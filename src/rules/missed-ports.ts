import type { Prediction, RejectedPort } from "../model/prediction.js";
import type { Scene } from "./scene.js";

/**
 * The ports that a host lost for this reason and that the job would miss. Spare ports are normal, so a port counts
 * only if a setting names it, most other hosts use its rail, or the host is left with nothing.
 */
export function missedPorts(scene: Scene, prediction: Prediction, why: RejectedPort["why"]): RejectedPort[] {
  const lost = prediction.rejected.filter((rejection) => rejection.why === why);
  if (lost.length === 0 || prediction.transport === "unknown") return [];
  const missed = lost.filter(({ place, named }) => {
    const rail = scene.fabric.railOf(place);
    const takers = (rail && scene.takers.get(rail)?.length) ?? 0;
    return named || (takers > 0 && takers * 2 >= (rail?.ports.length ?? 0));
  });
  if (missed.length > 0 || prediction.taken.length > 0) return missed;
  // A cable is in a port that waits in INIT, so the others are likely spares.
  const cabled = lost.filter(({ place }) => place.port.state !== "down");
  return cabled.length > 0 ? cabled : lost;
}
