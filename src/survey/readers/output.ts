import { READERS } from "./index.js";
import type { Context, Facts, Reader } from "./reader.js";

export interface Reading {
  /** The tool whose output it was. */
  source: string;
  facts: Facts;
}

export interface Output {
  readings: Reading[];
  /** Lines that no reader knows. */
  strays: string[];
}

interface Block {
  reader: Reader;
  lines: string[];
  headings: Set<string>;
  shortened: boolean;
}

const ANY_START = new RegExp(READERS.map(({ starts }) => starts.source).join("|"));
const ELISION =
  /^[[(<]? ?(?:\.{2,}|…+|-*\s?snip\w*\s?-*|(?:output )?(?:truncated|omitted)) ?[\])>]?(?: .{0,60})?$|^--$/i;
const DECORATION = /^(?:[-=*_~`#+ ]*|(?:```|~~~)\w*|<\/?(?:details|pre|code|p)>)$/;

/** A line as readers see it. */
export function tidy(line: string): string {
  return line.replace(/\s{2,}|[^\S ]/g, " ").trim();
}

export function startsOutput(line: string): boolean {
  return ANY_START.test(line);
}

/** The facts in the whole output of one known command. */
export function readWith(reader: Reader, text: string, command = reader.name): Facts {
  const lines = text.split("\n").map(tidy);
  const known = lines.filter((line) => isOwn(reader, line) || reader.answers?.test(line));
  return known.length > 0 ? reader.read(known, { command, extent: "whole" }) : {};
}

/** Reads tidy lines in any mix of formats. `abrupt` says that the last line has no line end, so it may be cut. */
export function readOutput(lines: readonly string[], context: Context, abrupt = false): Output {
  const { blocks, strays } = splitByFormat(lines, context.command);
  const last = blocks.at(-1);
  const lastLine = last?.lines.at(-1) ?? "";
  if (abrupt && context.extent !== "part" && lastLine === lines.at(-1) && last?.reader.fragile?.test(lastLine)) {
    strays.push(...last.lines.splice(-1));
  }
  const readings = blocks
    .filter((block) => block.lines.length > 0)
    .map(({ reader, lines, shortened }) => ({
      source: reader.name,
      facts: reader.read(lines, shortened ? { ...context, extent: "part" } : context),
    }));
  return { readings, strays };
}

function splitByFormat(lines: readonly string[], command: string): { blocks: Block[]; strays: string[] } {
  const asked = READERS.find((reader) => reader.command.test(command));
  const blocks: Block[] = [];
  const strays: string[] = [];
  let shortened = false;
  let afterOwnLine = false;
  const lost = lines.some(startsOutput) ? undefined : asked?.lostHeading?.(command);
  for (const line of lost && lines.some((text) => asked?.continues?.test(text)) ? [lost, ...lines] : lines) {
    const block = blocks.at(-1);
    const reader = readerOf(line, block?.reader, asked);
    if (block && afterOwnLine && !reader?.starts.test(line) && isTail(block, line, reader)) {
      block.lines.push(`${block.lines.pop()} ${line}`);
      continue;
    }
    afterOwnLine = reader !== undefined;
    if (reader) {
      for (const piece of reader.breaks ? line.split(reader.breaks) : [line]) addLine(blocks, reader, piece, shortened);
      shortened = false;
    } else if (ELISION.test(line)) {
      shortened = true;
      if (block) block.shortened = true;
    } else if (!DECORATION.test(line)) strays.push(line);
  }
  return { blocks, strays };
}

function readerOf(line: string, current: Reader | undefined, asked: Reader | undefined): Reader | undefined {
  if (ANY_START.test(line)) return READERS.find(({ starts }) => starts.test(line));
  if (current?.continues?.test(line)) return current;
  return asked?.answers?.test(line) ? asked : undefined;
}

function isOwn({ starts, continues }: Reader, line: string): boolean {
  return starts.test(line) || continues?.test(line) === true;
}

/** A line that could stand alone is the rest of the one before only if that still waits for its value. */
function isTail({ reader, lines }: Block, line: string, owner: Reader | undefined): boolean {
  return reader.tail?.test(line) === true && (!owner || lines.at(-1)?.endsWith(":") === true);
}

function addLine(blocks: Block[], reader: Reader, line: string, shortened: boolean): void {
  const heading = reader.heading?.exec(line)?.[0];
  let block = blocks.at(-1);
  if (block?.reader !== reader || (heading && block.headings.has(heading))) {
    block = { reader, lines: [], headings: new Set(), shortened };
    blocks.push(block);
  }
  if (heading) block.headings.add(heading);
  block.lines.push(line.trim());
}
