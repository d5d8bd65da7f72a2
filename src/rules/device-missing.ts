import type { Fault } from "../model/finding.js";
import { portsOf } from "../model/ports.js";
import type { Prediction } from "../model/prediction.js";
import { describeSetting } from "../model/setting.js";
import { listSome } from "../model/text.js";
import { lossOfPort, perHost, type Rule } from "./scene.js";

export const deviceMissing: Rule = (scene) => {
  const misses = new Map<string, number>();
  for (const { unmatched = [] } of scene.predictions)
    for (const entry of unmatched) misses.set(entry, (misses.get(entry) ?? 0) + 1);
  const mostPorts = scene.predictions.reduce((most, { taken }) => Math.max(most, taken.length), 0);
  return perHost(scene.predictions, (prediction) => {
    const fault = unmatchedNames(prediction);
    if (!fault || prediction.host.devices.length === 0) return undefined;
    const nowhere = prediction.unmatched?.some((entry) => misses.get(entry) === scene.predictions.length);
    // One list may rightly hold the names of unlike hosts.
    if (!nowhere && mostPorts > 0 && prediction.taken.length === mostPorts) {
      return { ...fault, severity: "note", consequence: "Each host still gets as many ports as its peers." };
    }
    return { ...fault, ...lossOfPort(scene, prediction) };
  });
};

function unmatchedNames({
  host,
  filter,
  unmatched = [],
}: Prediction): Omit<Fault, "severity" | "consequence"> | undefined {
  if (!filter || unmatched.length === 0) return undefined;
  const names = portsOf(host).map(({ name }) => name);
  const lacksPort = unmatched.every((entry) => host.devices.some(({ name }) => name === entry));
  return {
    cause: "device-missing",
    message: `${filter.name} names ${listSome(unmatched)}, which ${unmatched.length === 1 ? "matches" : "match"} nothing there.`,
    evidence: [describeSetting(filter), `ports: ${listSome(names, 12)}`],
    fix: lacksPort
      ? `This version needs the port number too, as in ${unmatched[0]}:1.`
      : "Name the ports that these hosts have. `wireup plan` works out the list for each host.",
    settings: lacksPort ? { [filter.name]: withPortNumbers(filter.value, names) } : undefined,
    ports: unmatched,
    blame: "job",
  };
}

function withPortNumbers(list: string, ports: readonly string[]): string {
  return list
    .split(",")
    .map((entry) => ports.find((port) => port.startsWith(`${entry}:`)) ?? entry)
    .join(",");
}
