import { type Case, type Judgement, judge } from "../check/judge.js";
import type { Changes } from "../model/plan.js";
import { unsafeChange } from "../model/plan-safety.js";
import { combine, NO_CHANGES, reductions, sizeOf } from "./changes.js";
import { type Goal, leadPredictions } from "./goals.js";
import { compareScores, hasFaults, type Score, scoreOf } from "./score.js";
import { type Step, steeringSteps, suggestedSteps } from "./steps.js";

export interface Attempt {
  changes: Changes;
  steps: Step[];
  judgement: Judgement;
  score: Score;
}

/** Each trial is one whole check. A fixed number keeps planning linear in hosts. */
const MOST_TRIALS = 150;
const MOST_STEPS = 6;

/** Tries settings, one step on another, and returns the least that do the most. Every result has been checked. */
export function search(subject: Case, original: Judgement, intended: Goal): Attempt {
  const isAdmissible = admissibility(subject, original);
  const seen = new Set<string>();
  const attempt = (changes: Changes, steps: Step[]): Attempt => {
    const judgement = judge(subject, changes);
    return { changes, steps, judgement, score: scoreOf(subject, judgement, intended) };
  };
  const start: Attempt = {
    changes: NO_CHANGES,
    steps: [],
    judgement: original,
    score: scoreOf(subject, original, intended),
  };
  let best = start;
  let frontier = [start];
  const isBetter = (a: Attempt, b: Attempt): boolean =>
    compareScores([...a.score, sizeOf(a.changes)], [...b.score, sizeOf(b.changes)]) < 0;
  const isPerfect = (): boolean => best.score.every((value) => value === 0);

  for (let depth = 0; depth < MOST_STEPS && hasFaults(best.score); depth++) {
    const next: Attempt[] = [];
    for (const from of frontier) {
      const tryStep = (step: Step): Attempt | undefined => {
        const changes = combine(from.changes, step.changes);
        const key = JSON.stringify(changes);
        if (seen.has(key) || seen.size >= MOST_TRIALS || unsafeChange(changes)) return undefined;
        seen.add(key);
        const result = attempt(changes, [...from.steps, step]);
        if (isAdmissible(result.judgement) && isBetter(result, best) && mends(result, start)) best = result;
        return result;
      };
      // A suggestion may bare the next fault, as when switching RDMA on meets crossed rails, so it is built on too.
      next.push(...suggestedSteps(from.judgement).flatMap((step) => tryStep(step) ?? []));
      for (const step of isPerfect() ? [] : steeringSteps(subject, from.judgement, intended)) {
        const result = tryStep(step);
        if (result && compareScores(result.score.slice(0, 3), from.score.slice(0, 3)) < 0) next.push(result);
        if (isPerfect() && Object.keys(best.changes.hosts).length === 0) break;
      }
    }
    frontier = next.sort((a, b) => compareScores(a.score, b.score)).slice(0, 3);
  }
  return pruned(best, (changes) => attempt(changes, best.steps), isAdmissible);
}

/** More bandwidth alone is no reason to touch a job. */
function mends({ score }: Attempt, start: Attempt): boolean {
  return compareScores(score.slice(0, 3), start.score.slice(0, 3)) < 0;
}

/** Leaves out every setting that the result does not need. */
function pruned(
  best: Attempt,
  attempt: (changes: Changes) => Attempt,
  isAdmissible: (judgement: Judgement) => boolean,
): Attempt {
  // A rename is one change, although either half of it would silence the warning.
  const renames = best.steps.map(({ changes }) => changes.env).filter((env) => Object.values(env).includes(null));
  const halvesRename = ({ env }: Changes): boolean =>
    renames.some((rename) => new Set(Object.keys(rename).map((name) => name in env)).size > 1);
  for (const changes of reductions(best.changes)) {
    if (halvesRename(changes)) continue;
    const result = attempt(changes);
    if (compareScores(result.score, best.score) <= 0 && isAdmissible(result.judgement))
      return pruned(result, attempt, isAdmissible);
  }
  return best;
}

/**
 * A plan may not move a host to TCP or out of sight, nor bring a new cause. It may bare a warning that the
 * cluster has with any job, such as a slow link on a rail that a TCP job never touched.
 */
function admissibility(subject: Case, original: Judgement): (judgement: Judgement) => boolean {
  const causes = ({ findings }: Judgement, severity: string): string[] =>
    findings.filter((finding) => finding.severity === severity).map(({ cause }) => cause);
  const errors = new Set(causes(original, "error"));
  const standing = judge({ ...subject, stacks: [] }).findings.filter(
    ({ severity, blame }) => severity === "warning" && blame === "node",
  );
  const warnings = new Set([...errors, ...causes(original, "warning"), ...standing.map(({ cause }) => cause)]);
  const before = leadPredictions(original);
  return (judgement) =>
    causes(judgement, "error").every((cause) => errors.has(cause)) &&
    causes(judgement, "warning").every((cause) => warnings.has(cause)) &&
    leadPredictions(judgement).every(
      ({ transport }, at) => transport === "rdma" || transport === before[at]?.transport,
    );
}
