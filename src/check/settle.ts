import type { Prediction, RejectedPort, TakenPort } from "../model/prediction.js";
import { groupHolders } from "../rules/stranded.js";

/** Drops the ports that a host would offer but that no peer will take up. */
export function settle(predictions: readonly Prediction[]): Prediction[] {
  const onRdma = predictions.filter(({ transport }) => transport === "rdma");
  const offered = groupHolders(onRdma, () => true);
  const preferred = groupHolders(onRdma, ({ standby }) => !standby);
  const allSharePreferred = [...preferred.values()].includes(onRdma.length) || preferred.has(undefined);
  const isUnshared = ({ group }: TakenPort): boolean =>
    onRdma.length > 1 && !offered.has(undefined) && offered.get(group) === 1;
  return predictions.map((prediction) => {
    const { taken } = prediction;
    const reasonToDrop = (port: TakenPort): string | undefined => {
      if (port.standby && allSharePreferred) return "faster ports reach every peer";
      return isUnshared(port) && !taken.every(isUnshared)
        ? "no peer has a port that the library would pair with it"
        : undefined;
    };
    if (prediction.transport !== "rdma" || !taken.some(reasonToDrop)) return prediction;
    const dropped = taken.flatMap((port): RejectedPort[] => {
      const reason = reasonToDrop(port);
      return reason ? [{ place: port.place, why: "unsuitable", reason }] : [];
    });
    return {
      ...prediction,
      taken: taken.filter((port) => !reasonToDrop(port)),
      rejected: [...prediction.rejected, ...dropped],
    };
  });
}
