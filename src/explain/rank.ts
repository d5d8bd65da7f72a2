import type { CauseId } from "../model/causes.js";
import { groupBy } from "../model/collections.js";
import type { Confidence, Diagnosis, LogLine } from "../model/explain-report.js";
import { ADVICE } from "./advice.js";
import type { JudgedRole } from "./catalogue.js";
import { type Clue, candidatesOf, type Observation } from "./observation.js";

const MOST_LINES = 6;

/** The weight of an observation's first cause. Its other causes start from `possible`. */
const WEIGHTS: Record<JudgedRole, Record<Confidence, number>> = {
  fault: { certain: 130, likely: 90, possible: 70 },
  ending: { certain: 100, likely: 85, possible: 46 },
  warning: { certain: 55, likely: 55, possible: 48 },
  symptom: { certain: 50, likely: 50, possible: 40 },
  notice: { certain: 25, likely: 25, possible: 20 },
};
/** What a cause loses for each place down an observation's list. */
const PLACE = 2;
/** What a cause gains when a second observation has it as its first, or a clue favours it. The log's first counts more. */
const SUPPORT = 9;
/** What an observation loses for each one before it, since a failure brings on others. */
const LATENESS = 0.5;

interface Vote {
  cause: CauseId;
  weight: number;
  leads: boolean;
  confidence: Confidence;
  observation: Observation;
}

/** One diagnosis for each cause that an observation admits, best first. */
export function rank(observations: readonly Observation[], clues: readonly Clue[]): Diagnosis[] {
  const failed = observations.some(({ role }) => isFailure(role));
  const votes = observations.flatMap(votesOf).sort((a, b) => b.weight - a.weight);
  const ranked = [...groupBy(votes, ({ cause }) => cause).values()].flatMap(([best, ...others]) => {
    if (!best) return [];
    const backers = others.filter(({ leads, observation }) => leads && backs(observation));
    const favouring = clues.filter(({ favours }) => favours.includes(best.cause));
    const backing = backers.some(({ observation }) => observation === observations[0])
      ? 1.5
      : Math.min(1, backers.length);
    const support = backing + Math.min(1.5, favouring.length);
    return [{ weight: best.weight + SUPPORT * support, diagnosis: diagnose(best, backers, favouring, failed) }];
  });
  return ranked
    .sort((a, b) => b.weight - a.weight)
    .map(({ diagnosis }, place) =>
      // What follows another cause may be its consequence.
      place > 0 && diagnosis.confidence === "certain" ? { ...diagnosis, confidence: "likely" } : diagnosis,
    );
}

function isFailure(role: JudgedRole): boolean {
  return role !== "warning" && role !== "notice";
}

/** Symptoms and bare crashes come with every failure, so they are no second witness. */
function backs({ role, verdict }: Observation): boolean {
  return role === "fault" || role === "warning" || !("possible" in verdict);
}

function votesOf(observation: Observation, earlier: number): Vote[] {
  const { causes, confidence } = candidatesOf(observation.verdict);
  const weights = WEIGHTS[observation.role];
  // Where the message settles on one cause, the others are remote.
  const others = weights.possible - (confidence === "possible" ? 0 : SUPPORT);
  return causes.map((cause, place) => ({
    cause,
    observation,
    leads: place === 0,
    confidence: place === 0 ? confidence : "possible",
    weight: (place === 0 ? weights[confidence] : others - PLACE * place) - LATENESS * Math.min(earlier, 10),
  }));
}

function diagnose(best: Vote, backers: Vote[], clues: Clue[], failed: boolean): Diagnosis {
  // A firm warning says more about an open failure than the failure itself.
  const firm = best.confidence === "possible" ? backers.find(({ confidence }) => confidence !== "possible") : undefined;
  const telling = firm?.observation.role === "notice" ? best : (firm ?? best);
  const { cause, leads, observation } = telling;
  const { role, verdict, library } = observation;
  const witnesses = [telling, best, ...backers].map((vote) => vote.observation);
  // A notice is true, but in a failed job's log it is seldom the reason.
  const confidence = failed && role === "notice" ? "possible" : telling.confidence;
  return {
    cause,
    confidence,
    severity: isFailure(role) || (failed && role === "warning") ? "error" : "warning",
    hosts: witnesses.find(({ hosts }) => hosts.length > 0)?.hosts ?? [],
    message: verdict.means,
    lines: [...witnesses, ...clues]
      .flatMap(({ lines }) => lines)
      .filter(isFirstQuote)
      .slice(0, MOST_LINES),
    facts: [],
    fix: (leads ? verdict.fix : undefined) ?? library?.fixes?.[cause] ?? ADVICE[cause].fix,
    ...(confidence !== "certain" && { next: ADVICE[cause].next }),
  };
}

function isFirstQuote(quote: LogLine, index: number, quotes: LogLine[]): boolean {
  return quotes.findIndex(({ file, line }) => file === quote.file && line === quote.line) === index;
}
