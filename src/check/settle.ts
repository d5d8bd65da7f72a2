import type { Prediction, RejectedPort, TakenPort } from "../model/prediction.js";

/** Drops the ports that a host would offer but that no peer will take up. */
export function settle(predictions: readonly Prediction[]): Prediction[] {
  const onRdma = predictions.filter(({ transport }) => transport === "rdma");
  const offered = holders(onRdma, () => true);
  const preferred = holders(onRdma, ({ standby }) => !standby);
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

/** Hosts that have RDMA ports but no peer to use them with, and so talk TCP to everyone. */
export function strandedHosts(predictions: readonly Prediction[]): Set<Prediction> {
  if (predictions.length < 2 || predictions.some(({ transport }) => transport === "unknown" || transport === "none"))
    return new Set();
  const onRdma = predictions.filter(({ transport }) => transport === "rdma");
  const offered = holders(onRdma, () => true);
  const hasNoPeer = ({ taken }: Prediction): boolean =>
    onRdma.length === 1 || (!offered.has(undefined) && taken.every(({ group }) => offered.get(group) === 1));
  const oneProtocol = predictions.every(({ protocol }) => protocol === predictions[0]?.protocol);
  return new Set(onRdma.filter((prediction) => oneProtocol && prediction.peerFallback && hasNoPeer(prediction)));
}

/** How many hosts hold each group. */
function holders(
  predictions: readonly Prediction[],
  counts: (port: TakenPort) => boolean,
): Map<string | undefined, number> {
  const hosts = new Map<string | undefined, number>();
  for (const { taken } of predictions) {
    for (const group of new Set(taken.filter(counts).map((port) => port.group)))
      hosts.set(group, (hosts.get(group) ?? 0) + 1);
  }
  return hosts;
}
