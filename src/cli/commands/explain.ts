import {
  examples,
  launcherOption,
  type Register,
  repeated,
  reportCommand,
  stackOption,
  strictOption,
} from "../options.js";
import { emit } from "../output.js";

export const registerExplain: Register = (program, launch) => {
  reportCommand(program, "explain")
    .summary("name the cause in a failed job's log")
    .description("Name the cause in a failed job's log. No host is contacted.")
    .usage("[options] <log...> [-- launch command]")
    .argument("<log...>", "the job's output, plain or gzipped; - is standard input")
    .option("--from <path>", "saved facts of the hosts, to settle what the log leaves open (repeatable)", repeated)
    .addOption(stackOption())
    .addOption(launcherOption())
    .addOption(strictOption())
    .addHelpText(
      "after",
      examples(
        "wireup explain slurm-1234.out",
        "kubectl logs trainer-0 | wireup explain -",
        "wireup explain job.log --from snapshot.json -- mpirun -H node1,node2 ./app",
      ),
    )
    .action(async (logs, options) => {
      const { explain } = await import("../../commands/explain.js");
      const { renderExplain } = await import("../../report/text/explain.js");
      const report = await explain({ ...options, logs, launch });
      await emit(report, renderExplain, { ...options, hasFacts: options.from !== undefined });
      if (report.diagnoses.some(({ severity }) => severity === "error" || options.strict)) process.exitCode = 1;
    });
};
