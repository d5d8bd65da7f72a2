import { closest, distance } from "fastest-levenshtein";
import { ADVICE } from "../explain/advice.js";
import { CAUSE_IDS, CAUSES, type CauseId } from "../model/causes.js";
import type { CauseEntry, CausesReport } from "../model/causes-report.js";
import { UsageError } from "../model/errors.js";
import { GUIDES } from "../model/guides/index.js";
import { listSome } from "../model/text.js";

export interface CausesOptions {
  /** Only this cause. */
  id?: string;
}

/** The catalogue of causes, with what an administrator needs to know of each. */
export async function causes({ id }: CausesOptions = {}): Promise<CausesReport> {
  return { schemaVersion: 1, command: "causes", causes: (id === undefined ? CAUSE_IDS : [lookUp(id)]).map(entryOf) };
}

function entryOf(id: CauseId): CauseEntry {
  return { id, ...CAUSES[id], ...GUIDES[id], confirmCommand: ADVICE[id].next, fix: ADVICE[id].fix };
}

function lookUp(typed: string): CauseId {
  const spelt = typed
    .trim()
    .toLowerCase()
    .replace(/[\s_]+/g, "-");
  const found = CAUSE_IDS.find((id) => id === spelt);
  if (found) return found;
  const nearest = closest(spelt, CAUSE_IDS);
  const containing = spelt.length < 3 ? [] : CAUSE_IDS.filter((id) => id.includes(spelt));
  const meant = containing.length === 0 && distance(spelt, nearest) <= spelt.length / 3 ? [nearest] : containing;
  const hint = meant.length > 0 ? `did you mean ${listSome(meant)}?` : "`wireup causes` lists them";
  throw new UsageError(`no cause is called "${typed}"; ${hint}`);
}
