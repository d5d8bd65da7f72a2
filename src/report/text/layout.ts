import { printable } from "../../model/text.js";

// Everything here makes its text printable. Paint after laying out, never before.

const WIDTH = 80;

/** Breaks at spaces to fit the width. Later lines are indented to the end of `lead`. */
export function wrap(text: string, lead = ""): string[] {
  const lines: string[] = [];
  let line = "";
  for (const word of printable(text).split(/\s+/)) {
    if (line && lead.length + line.length + 1 + word.length > WIDTH) {
      lines.push(line);
      line = "";
    }
    line = line ? `${line} ${word}` : word;
  }
  return [...lines, line].map((content, index) => (index === 0 ? lead : " ".repeat(lead.length)) + content);
}

/** Aligns cells in columns, two spaces apart. */
export function table(rows: readonly (readonly string[])[], align: readonly ("left" | "right")[] = []): string[] {
  const cells = rows.map((row) => row.map((cell) => printable(cell).replace(/\s/g, " ")));
  const widths: number[] = [];
  for (const row of cells) {
    for (const [column, cell] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, cell.length);
  }
  const pad = (cell: string, column: number): string =>
    align[column] === "right" ? cell.padStart(widths[column] ?? 0) : cell.padEnd(widths[column] ?? 0);
  return cells.map((row) => row.map(pad).join("  ").trimEnd());
}

/** Joins blocks of lines, with an empty line between those that have any. */
export function paragraphs(...blocks: readonly (readonly string[])[]): string {
  return blocks
    .filter((block) => block.length > 0)
    .map((block) => block.join("\n"))
    .join("\n\n");
}
