import { type Automaton, buildAutomaton } from "./automaton.js";
import { ANOTHER_MESSAGE, isMention } from "./mentions.js";
import { compilePhrase, matchPhrase, type Phrase, type PhraseMatch } from "./phrase.js";
import { makeSieve, type Sieve } from "./search.js";
import type { CallName, Judged, Leaning, Library, Topic, Verdict, Wording } from "./signature.js";

/** How much of a long line is read after a phrase. */
export const CHARACTERS_AFTER = 1500;

export type JudgedRole = "fault" | "ending" | "warning" | "symptom" | "notice";

/** What a message means once its errno or status is known. */
export type Meaning =
  | { role: JudgedRole; verdict: Verdict }
  | { role: "fallout"; unknown?: true }
  | { role: "harmless"; because: string }
  | { role: "clue"; leaning: Leaning }
  | { role: "choice"; topic: Topic; value: RegExp };

type Reading = Meaning | { role: "call"; call: CallName } | { role: "completion" | "asyncEvent" | "error" };

export interface Signature {
  id: number;
  library: Library;
  phrase: Phrase;
  block: boolean;
  once: boolean;
  followedBy: RegExp | undefined;
  reading: Reading;
}

export interface Match extends PhraseMatch {
  signature: Signature;
  /** The library can do without what failed. */
  isAttempt: boolean;
}

/** Where several phrases fit a line, the one that says most wins: first by role, then by length. */
const PRECEDENCE: Record<Reading["role"], number> = {
  harmless: 6,
  fault: 5,
  warning: 5,
  notice: 5,
  call: 4,
  completion: 4,
  asyncEvent: 4,
  ending: 3,
  symptom: 2,
  fallout: 2,
  error: 1,
  clue: 0,
  choice: 0,
};

const FAULTS = new Set<Reading["role"]>(["fault", "call", "completion", "asyncEvent"]);

/** Every phrase of every library, and the automaton that finds them. */
export class Catalogue {
  readonly automaton: Automaton;
  readonly sieve: Sieve;
  private readonly signatures: Signature[];
  private readonly chatter: string[];
  private readonly asides: string[];
  private readonly attempts: string[];

  constructor(libraries: readonly Library[]) {
    this.signatures = libraries
      .flatMap((library) =>
        readingsOf(library).flatMap(([{ says, block = false, once = false, followedBy }, reading]) =>
          says.map((template) => ({ library, phrase: compilePhrase(template), block, once, followedBy, reading })),
        ),
      )
      .sort((a, b) => PRECEDENCE[b.reading.role] - PRECEDENCE[a.reading.role] || b.phrase.length - a.phrase.length)
      .map((signature, id) => ({ ...signature, id }));
    this.chatter = libraries.flatMap(({ chatter = [] }) => chatter);
    this.asides = libraries.flatMap(({ asides = [] }) => asides);
    this.attempts = libraries.flatMap(({ attempts = [] }) => attempts);
    this.automaton = buildAutomaton(this.signatures.map(({ phrase }) => phrase.key));
    this.sieve = makeSieve(this.automaton);
  }

  /** The best message among those whose keys (in order) the line holds, and all its clues and choices. */
  match(keys: readonly number[], text: string): Match[] {
    const lower = text.toLowerCase();
    const isChatter = this.chatter.some((mark) => text.includes(mark));
    const matches: Match[] = [];
    for (const key of keys) {
      const signature = this.signatures[key];
      if (!signature || ((isChatter || matches.length > 0) && PRECEDENCE[signature.reading.role] > 0)) continue;
      const match = matchPhrase(signature.phrase, text, lower);
      if (!match || signature.followedBy?.test(text.slice(match.end, match.end + CHARACTERS_AFTER)) === false) continue;
      const { start, end, captures } = match;
      const { role } = signature.reading;
      const isTrouble = PRECEDENCE[role] > 0 && role !== "harmless";
      if (isTrouble && isMention(text, start, end)) continue;
      if (FAULTS.has(role) && isMarked(this.asides, text, start)) continue;
      matches.push({ signature, start, end, captures, isAttempt: isTrouble && isMarked(this.attempts, text, start) });
    }
    return matches;
  }
}

/** Whether one of the `marks` belongs to the message at `start`. */
function isMarked(marks: readonly string[], text: string, start: number): boolean {
  return marks.some((mark) => {
    const at = text.lastIndexOf(mark, start);
    return at >= 0 && !ANOTHER_MESSAGE.test(text.slice(at, start + mark.length));
  });
}

function readingsOf(library: Library): [Wording, Reading][] {
  type Pair = [Wording, Reading];
  const judged = (role: JudgedRole, entries: Judged[] = []): Pair[] =>
    entries.map((verdict) => [verdict, { role, verdict }]);
  const {
    calls = {},
    completions = [],
    asyncEvents = [],
    fallout = [],
    errors = [],
    harmless = [],
    clues = [],
    choices = [],
  } = library;
  return [
    ...judged("fault", library.faults),
    ...judged("ending", library.endings),
    ...judged("warning", library.warnings),
    ...judged("symptom", library.symptoms),
    ...judged("notice", library.notices),
    ...Object.entries(calls).map(([call, says]): Pair => [{ says }, { role: "call", call: call as CallName }]),
    [{ says: completions }, { role: "completion" }],
    [{ says: asyncEvents }, { role: "asyncEvent" }],
    [{ says: fallout }, { role: "fallout" }],
    [{ says: errors }, { role: "error" }],
    ...harmless.map((entry): Pair => [entry, { role: "harmless", because: entry.because }]),
    ...clues.map((entry): Pair => [entry, { role: "clue", leaning: entry }]),
    ...choices.map((entry): Pair => [entry, { role: "choice", topic: entry.topic, value: entry.value }]),
  ];
}
