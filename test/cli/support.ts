import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { scratchFolder } from "../support/cli.js";

/** Options that run wireup in a new folder with these files. What is no text is saved as JSON. */
export function folderWith(files) {
  const cwd = scratchFolder();
  for (const [name, content] of Object.entries(files)) {
    writeFileSync(join(cwd, name), typeof content === "string" ? content : JSON.stringify(content));
  }
  return { cwd };
}
