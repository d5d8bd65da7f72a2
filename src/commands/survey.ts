import type { Cluster } from "../model/cluster.js";
import { writeAtomically } from "./files.js";
import { loadCluster, type SourceOptions } from "./source.js";

export interface SurveyOptions extends SourceOptions {
  /** Where to save the snapshot. */
  output?: string;
}

/** Collects the hosts' facts. */
export async function survey(options: SurveyOptions = {}): Promise<Cluster> {
  const cluster = await loadCluster(options);
  if (options.output !== undefined) await writeAtomically(options.output, `${JSON.stringify(cluster)}\n`);
  return cluster;
}

/** The collector as a shell script, for hosts that another tool reaches. */
export { collectorScript } from "../survey/collector/script.js";
