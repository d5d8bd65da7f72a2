import type { CheckReport } from "../model/check-report.js";
import type { Report } from "../model/report.js";
import { type Style, styleFor } from "../report/text/style.js";

export interface OutputOptions {
  json?: boolean;
  html?: string;
  verbose?: boolean;
  /** For the picture on a plan's page. */
  underPlan?: CheckReport;
}

/** Prints a command's result as the flags ask. */
export async function emit<T extends Report>(
  report: T,
  renderText: (report: T, style: Style) => string,
  options: OutputOptions,
  stream: NodeJS.WriteStream = process.stdout,
): Promise<void> {
  const text = options.json
    ? JSON.stringify(report, null, stream.isTTY ? 2 : 0)
    : renderText(report, styleOf(stream, options));
  if (text) stream.write(`${text}\n`);
  // After the text, so that a page that cannot be written loses no result.
  if (options.html === undefined) return;
  const { renderHtml } = await import("../commands/html.js");
  const { writeAtomically } = await import("../commands/files.js");
  await writeAtomically(options.html, await renderHtml(report, options.underPlan));
}

export function styleOf(stream: NodeJS.WriteStream, { verbose = false }: OutputOptions): Style {
  return styleFor({ colour: stream.isTTY === true && !process.env.NO_COLOR && process.env.TERM !== "dumb", verbose });
}
