import { Command, CommanderError } from "@commander-js/extra-typings";
import { messageOf, UsageError } from "../model/errors.js";
import { printable } from "../model/text.js";
import { COMMANDS } from "./commands/index.js";
import { applySiteDefaults } from "./site-defaults.js";

export async function runProgram(words: string[]): Promise<void> {
  process.stdout.on("error", endOnClosedPipe);
  // Commander would mix a launch command with the operands before `--`.
  const dashes = words.indexOf("--");
  const launch = dashes < 0 ? [] : words.slice(dashes + 1);
  const program = new Command("wireup")
    .description("Start-up checks, fixes and RDMA probes for MPI and NCCL jobs")
    .version(WIREUP_VERSION)
    .configureOutput({ outputError: (text) => complain(text.replace(/^error: /, "")) })
    .hook("preAction", (_, command) => applySiteDefaults(command, launch.length > 0))
    .exitOverride();
  for (const register of COMMANDS) register(program, launch);
  try {
    await program.parseAsync(dashes < 0 ? words : words.slice(0, dashes), { from: "user" });
  } catch (error) {
    if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : 2;
    else fail(error);
  }
}

function fail(error: unknown): void {
  process.exitCode = 2;
  if (process.env.WIREUP_DEBUG) console.error(error);
  else if (error instanceof UsageError) complain(error.message);
  else complain(`internal error: ${messageOf(error)} (WIREUP_DEBUG=1 shows where)`);
}

function complain(message: string): void {
  process.stderr.write(`wireup: ${printable(message.trim().replace(/\s*\n\s*/g, " "))}\n`);
}

/** `wireup … | head` is no failure. */
function endOnClosedPipe(error: NodeJS.ErrnoException): void {
  if (error.code !== "EPIPE") throw error;
}
