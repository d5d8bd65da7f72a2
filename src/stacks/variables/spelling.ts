import { distance } from "fastest-levenshtein";

/** Words that people leave out of a name. */
const QUALIFIER = /^(DEFAULT|USE|IB|IBA|NET|SOCKET|OFI|HYDRA|BTL)_/;
/** The verbs API's word for what the libraries call otherwise. */
const SYNONYMS: [RegExp, string][] = [
  [/_WR$/, "_WQE"],
  [/_(IDX|ID)$/, "_INDEX"],
  [/_COUNT$/, "_CNT"],
];

/** The known name that `stem` is most likely a slip for. */
export function nearest(stem: string, known: readonly string[]): string | undefined {
  const typed = stem.toUpperCase().replaceAll("-", "_");
  const forms = [typed, ...SYNONYMS.map(([word, usual]) => typed.replace(word, usual))];
  const words = new Set(known.flatMap((name) => name.toUpperCase().split("_")));
  let best: { name: string; cost: number } | undefined;
  for (const name of known) {
    const full = name.toUpperCase();
    const short = full.replace(QUALIFIER, "");
    for (const form of new Set(forms)) {
      const cost = Math.min(slips(form, full, words), slips(form, short, words, short.length >= 6 ? 1 : 0) + 0.5);
      if (cost < (best?.cost ?? NO_SLIP)) best = { name, cost };
    }
  }
  return best?.name;
}

const NO_SLIP = Number.POSITIVE_INFINITY;

/** The edits from `name` to `typed`, if they are few enough for its length to be a slip of the hand. */
function slips(typed: string, name: string, words: ReadonlySet<string>, most = 2): number {
  if (Math.abs(typed.length - name.length) > most) return NO_SLIP;
  const edits = distance(typed, name);
  const swapped = edits === 2 && [...typed].sort().join("") === [...name].sort().join("");
  const cost = swapped ? 1 : edits;
  if (cost > Math.min(most, name.length >= 10 ? 2 : 1)) return NO_SLIP;
  return cost > 0 && isSibling(typed, name, words) ? NO_SLIP : cost;
}

/** MIN for MAX or RX for TX makes another name, and not a slip. A plural or a moved underscore is a slip. */
function isSibling(typed: string, name: string, words: ReadonlySet<string>): boolean {
  const bare = (text: string): string => text.replace(/[SD]?(_|$)/g, "");
  const joined = (text: string): string => text.replaceAll("_", "");
  if (bare(typed) === bare(name) || joined(typed) === joined(name)) return false;
  return typed.split("_").every((word) => words.has(word));
}
