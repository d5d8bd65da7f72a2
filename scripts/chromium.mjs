import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";

/** Starts the system's Chromium, since playwright-core brings none. */
export function launchChromium() {
  const executablePath = process.env.PATH.split(delimiter)
    .flatMap((folder) => ["chromium", "chromium-browser", "google-chrome"].map((name) => join(folder, name)))
    .find(existsSync);
  if (!executablePath) throw new Error("no chromium on the PATH");
  return chromium.launch({ executablePath, args: ["--disable-lcd-text"] });
}
