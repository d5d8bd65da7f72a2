import type { Library } from "../../model/cluster.js";
import { unique } from "../../model/collections.js";
import type { Facts } from "./reader.js";
import { assign, capture } from "./values.js";

export function firstCapture(pattern: RegExp, lines: readonly string[]): string | undefined {
  return capture(
    pattern,
    lines.find((line) => pattern.test(line)),
  );
}

/** Nothing, not an empty list, where no line matches. */
export function allCaptures(pattern: RegExp, lines: readonly string[]): string[] | undefined {
  const found = unique(lines.flatMap((line) => capture(pattern, line) ?? []));
  return found.length > 0 ? found : undefined;
}

export function installed(stack: Library["stack"], fields: { [K in keyof Library]?: Library[K] | undefined }): Facts {
  return { libraries: [assign<Library>({ stack, foundBy: "installed" }, fields)] };
}
