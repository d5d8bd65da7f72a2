import type { CheckReport } from "../../model/check-report.js";
import { examples, jobCommand, type Register } from "../options.js";
import { emit } from "../output.js";

export const registerPlan: Register = (program, launch) => {
  jobCommand(program, "plan")
    .description("work out the least settings that make a job start, on RDMA")
    .usage("[options] [batch script] [-- launch command]")
    .argument("[script]", "a batch script to read the job from, without running it")
    .option("-o, --output <file>", "save the plan, for check --plan and run --plan")
    .option("--shell <file>", "write a script to source in a batch script, or to run as a Slurm task prolog")
    .option("--env-dir <folder>", "write HOST.env for each host, for Docker, systemd, vLLM and Ray")
    .option("--files-dir <folder>", "write each host's nccl.conf, ucx.conf, MCA file, mv2.conf or dat.conf")
    .addHelpText(
      "after",
      examples(
        "wireup plan -- mpirun -H node01,node02 -x UCX_NET_DEVICES=mlx5_0:1 ./solver",
        "wireup plan --from cluster.json --stack nccl@2.23.4 -o plan.json",
      ),
    )
    .action(async (script, options) => {
      const { plan } = await import("../../commands/plan.js");
      const { renderPlan } = await import("../../report/text/plan.js");
      const { fails } = await import("../../model/findings.js");
      const { onProgress } = await import("../progress.js");
      let underPlan: CheckReport | undefined;
      const keep = (report: CheckReport): void => {
        underPlan = report;
      };
      const result = await plan({ ...options, script, launch, onProgress, onCheck: options.html ? keep : undefined });
      await emit(result, renderPlan, { ...options, underPlan });
      process.exitCode = Number(fails(result.unresolved, options.strict));
    });
};
