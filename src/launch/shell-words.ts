// Splits shell text into simple commands without running any of it.

/** A word as typed, quotes and all. */
interface RawWord {
  text: string;
  offset: number;
}

export interface SimpleCommand {
  words: RawWord[];
  line: number;
  /** It stands in a branch, a loop, a function or a subshell, or after `||`. */
  conditional: boolean;
}

export type Variables = ReadonlyMap<string, string | string[]>;

const CLOSERS: Record<string, string> = { "(": ")", "{": "}", '"': '"', "'": "'", "`": "`" };
const OPENS_BLOCK = /^(if|for|while|until|case|select|\{)$/;
const CLOSES_BLOCK = /^(fi|done|esac|\})$/;
const LEADS_COMMAND = /^(if|then|elif|else|do|while|until|\{|!)$/;

/** The place just past the quote or bracket that opens at `from`. */
function pastPair(text: string, from: number): number {
  const opener = text.charAt(from);
  let at = from + 1;
  while (at < text.length && text[at] !== CLOSERS[opener]) {
    const nests = opener === '"' ? /^(\$[({]|`)/ : /^(\$[({]|[`"'(])/;
    if (opener === "'") at++;
    else if (text[at] === "\\") at += 2;
    else if (opener !== "`" && nests.test(text.slice(at, at + 2))) at = pastPair(text, text[at] === "$" ? at + 1 : at);
    else at++;
  }
  return at + 1;
}

function pastWord(text: string, from: number): number {
  let at = from;
  while (at < text.length) {
    const character = text.charAt(at);
    const opensExpansion = /^(\$[({]|=\()$/.test(text.slice(Math.max(from, at - 1), at + 1));
    if (character === "\\") at += 2;
    else if (opensExpansion || /["'`]/.test(character)) at = pastPair(text, at);
    else if (/[\s;&|()<>]/.test(character)) break;
    else at++;
  }
  return at;
}

/** Redirections, comments and here-documents are left out. */
export function simpleCommands(text: string): SimpleCommand[] {
  const commands: SimpleCommand[] = [];
  const token =
    /(?<skip>[ \t]+|\\\n|#.*)|(?<redirect>(?:\d*|&)(?:<<<|<<-?|>>|[<>][&|]?)[ \t]*)|(?<end>&&|\|\||[;&|()\n])/y;
  let words: RawWord[] = [];
  let [at, line, startLine, depth, brackets, afterOr] = [0, 1, 1, 0, 0, false];
  let hereEnd: string | undefined;
  const finish = (): void => {
    if (words[0]?.text === "function") words.splice(0, 2);
    for (const { text: word } of words) {
      depth += Number(OPENS_BLOCK.test(word)) - Number(CLOSES_BLOCK.test(word));
      if (!LEADS_COMMAND.test(word)) break;
    }
    while (LEADS_COMMAND.test(words[0]?.text ?? "")) words.shift();
    if (words.length > 0) commands.push({ words, line: startLine, conditional: depth + brackets > 0 || afterOr });
    words = [];
  };
  while (at < text.length) {
    token.lastIndex = at;
    const { skip, redirect, end } = token.exec(text)?.groups ?? {};
    let next = at + (skip ?? redirect ?? end ?? "").length;
    if (redirect) {
      const target = text.slice(next, pastWord(text, next));
      if (/^\d*<<(?!<)/.test(redirect)) hereEnd = target.replace(/["'\\]/g, "");
      next += target.length;
    } else if (end) {
      // What follows a test runs only sometimes. What follows any other command runs unless the job is failing anyway.
      const followsTest = end === "&&" && (afterOr || /^(\[\[?|test|grep)$/.test(words[0]?.text ?? ""));
      finish();
      afterOr = end === "||" || Boolean(followsTest);
      brackets = Math.max(0, brackets + Number(end === "(") - Number(end === ")"));
      if (end === "\n" && hereEnd !== undefined) {
        const lines = text.slice(next).split("\n");
        const last = lines.findIndex((candidate) => candidate.trim() === hereEnd);
        next += (last < 0 ? lines : lines.slice(0, last + 1)).join("\n").length;
        hereEnd = undefined;
      }
    } else if (!skip) {
      next = Math.max(at + 1, pastWord(text, at));
      if (words.length === 0) startLine = line;
      words.push({ text: text.slice(at, next), offset: at });
    }
    line += text.slice(at, next).split("\n").length - 1;
    at = next;
  }
  finish();
  return commands;
}

/** `$A`, `${A}`, `${A[@]}` or `${A:-default}`, where that is known. */
function lookUp(expansion: string, variables: Variables): string | string[] | undefined {
  const [, bare, braced, fallback] = /^\$(?:(\w+)|\{(\w+)(?:\[[@*]\]|:?[-=](.*))?\})$/s.exec(expansion) ?? [];
  const value = variables.get(bare ?? braced ?? "");
  return value || fallback === undefined ? value : expand(fallback, variables, false).join("");
}

/**
 * Removes a word's quotes and puts in the variables that are known. Whatever only the running script would know stays
 * as typed, with its `$` or backquote.
 */
export function expand(word: string, variables: Variables, splits = true): string[] {
  const fields: string[] = [];
  let field: string | undefined;
  let inQuotes = false;
  const add = (pieces: readonly string[], keepEmpty: boolean): void => {
    for (const [index, piece] of pieces.entries()) {
      if (index > 0 && field !== undefined) fields.push(field);
      if (index > 0) field = undefined;
      if (piece || keepEmpty) field = (field ?? "") + piece;
    }
  };
  for (let at = 0, next = 1; at < word.length; at = next, next = at + 1) {
    const character = word.charAt(at);
    if (character === '"') {
      inQuotes = !inQuotes;
      add([""], true);
    } else if (character === "'" && !inQuotes) {
      next = pastPair(word, at);
      add([word.slice(at + 1, next - 1)], true);
    } else if (character === "\\" && (!inQuotes || /[$`"\\\n]/.test(word.charAt(next)))) {
      add([word.charAt(next++).replace("\n", "")], false);
    } else if (character === "$" || character === "`") {
      const bracket = character === "`" ? at : /[({]/.test(word.charAt(next)) ? next : undefined;
      next = bracket === undefined ? next + (/^\w*/.exec(word.slice(next))?.[0].length ?? 0) : pastPair(word, bracket);
      const value = lookUp(word.slice(at, next), variables);
      const pieces = value === undefined ? [word.slice(at, next)] : [value].flat();
      // An expansion that an earlier variable holds unresolved stays in one piece.
      add(value !== undefined && splits && !inQuotes ? pieces.join(" ").split(/\s+(?![^(]*\))/) : pieces, false);
    } else add([character], false);
  }
  return field === undefined ? fields : [...fields, field];
}
