// Bundles the command and the two libraries into dist/. Commands load their own chunks, which keeps start-up short.
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

const { version } = JSON.parse(readFileSync("package.json", "utf8"));

for (const file of existsSync("dist") ? readdirSync("dist") : []) {
  if (file.endsWith(".js")) rmSync(`dist/${file}`);
}

await build({
  entryPoints: { wireup: "src/cli/main.ts", index: "src/index.ts", rdma: "src/rdma/index.ts" },
  outdir: "dist",
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20",
  external: ["koffi"],
  loader: { ".sh": "text", ".tsv": "text", ".page.css": "text", ".page.js": "text" },
  define: { WIREUP_VERSION: JSON.stringify(version) },
  // Bundled CommonJS packages call require().
  banner: { js: 'import{createRequire as __require_}from"node:module";const require=__require_(import.meta.url);' },
  logLevel: "warning",
});

// The command begins as sh, to note for `run` what Node resets as it starts. To JavaScript the second line is a comment.
const shell = ["src/supervise/caller.sh", "src/model/exec-intact.sh"]
  .map((path) => readFileSync(path, "utf8"))
  .join("");
const header = `#!/bin/sh\n":" //; ${shell.trim().replaceAll("\n", "; ")}`;
writeFileSync(
  "dist/wireup.js",
  readFileSync("dist/wireup.js", "utf8").replace(/^#!.*/, () => header),
);
