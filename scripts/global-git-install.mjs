// Mends `npm install -g git+URL`. To build, npm installs its temporary clone's packages, but passes -g on to that step.
// The clone then gets no build tools, and the global folder gets a link to the clone, which is soon deleted.
import { execSync } from "node:child_process";
import { existsSync, mkdirSync, realpathSync, unlinkSync } from "node:fs";
import { basename, join } from "node:path";

const { npm_config_global, npm_config_global_prefix, npm_package_name, _PACOTE_NO_PREPARE_ } = process.env;

if (npm_config_global === "true" && basename(process.cwd()).startsWith("git-clone")) {
  if (!existsSync("node_modules/esbuild"))
    execSync("npm ci --global=false --prefix . --include=dev --include=optional --ignore-scripts --no-audit");
  // npm prepares twice, and needs the link until the first time is over.
  const link = join(npm_config_global_prefix, "lib/node_modules", npm_package_name);
  if (!_PACOTE_NO_PREPARE_ && existsSync(link) && realpathSync(link) === process.cwd()) {
    unlinkSync(link);
    mkdirSync(link);
  }
}
