// Mends `npm install -g git+URL`. To build, npm installs its temporary clone's packages, but passes -g on to that step.
// The clone then gets no build tools, and the global folder gets a link to the clone, which is soon deleted.
import { execSync } from "node:child_process";
import { cpSync, existsSync, realpathSync, unlinkSync } from "node:fs";
import { basename, join, relative } from "node:path";

const { npm_config_global, npm_config_global_prefix, npm_package_name, _PACOTE_NO_PREPARE_ } = process.env;

if (npm_config_global === "true" && basename(process.cwd()).startsWith("git-clone")) {
  if (!existsSync("node_modules/esbuild"))
    execSync("npm ci --global=false --prefix . --include=dev --include=optional --ignore-scripts --no-audit");
  // npm prepares twice, and needs the link until the first time is over.
  const link = join(npm_config_global_prefix, "lib/node_modules", npm_package_name);
  if (!_PACOTE_NO_PREPARE_ && existsSync(link) && realpathSync(link) === process.cwd()) {
    unlinkSync(link);
    // The link took the place of the folder that held the package's own dependencies.
    const needed = execSync("npm ls --global=false --prefix . --omit=dev --all --parseable", { encoding: "utf8" });
    for (const folder of needed.trim().split("\n").slice(1))
      cpSync(folder, join(link, relative(".", folder)), { recursive: true });
  }
}
