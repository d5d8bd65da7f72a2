import { type Style, styleFor } from "../report/text/style.js";

export interface OutputOptions {
  json?: boolean;
  html?: string;
  verbose?: boolean;
}

/** Prints a command's result as the flags ask. */
export async function emit<T extends object>(
  report: T,
  renderText: (report: T, style: Style) => string,
  options: OutputOptions,
  stream: NodeJS.WriteStream = process.stdout,
): Promise<void> {
  const text = options.json
    ? JSON.stringify(report, null, stream.isTTY ? 2 : 0)
    : renderText(report, styleOf(stream, options));
  stream.write(`${text}\n`);
}

export function styleOf(stream: NodeJS.WriteStream, { verbose = false }: OutputOptions): Style {
  return styleFor({ colour: stream.isTTY === true && !process.env.NO_COLOR && process.env.TERM !== "dumb", verbose });
}
