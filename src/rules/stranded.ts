import type { Prediction, TakenPort } from "../model/prediction.js";

/** Hosts that have RDMA ports but no peer to use them with, and so talk TCP to everyone. */
export function strandedHosts(predictions: readonly Prediction[]): Set<Prediction> {
  if (predictions.length < 2 || predictions.some(({ transport }) => transport === "unknown" || transport === "none"))
    return new Set();
  const onRdma = predictions.filter(({ transport }) => transport === "rdma");
  const offered = groupHolders(onRdma, () => true);
  const hasNoPeer = ({ taken }: Prediction): boolean =>
    onRdma.length === 1 || (!offered.has(undefined) && taken.every(({ group }) => offered.get(group) === 1));
  const oneProtocol = predictions.every(({ protocol }) => protocol === predictions[0]?.protocol);
  return new Set(onRdma.filter((prediction) => oneProtocol && prediction.peerFallback && hasNoPeer(prediction)));
}

/** How many hosts hold each group. */
export function groupHolders(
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
