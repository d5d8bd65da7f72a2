import { describe, expect, test } from "vitest";
import { wireup } from "../support/cli.js";

const STACKS = "--stack openmpi@4.1.4 --stack ucx@1.13.1";
const LOG = "test/explain/fixtures/swapped-names.log";
const output = (line) => wireup(line.split(" ")).stdout;

describe("a plan", () => {
  const perHost = "mpirun --mca pml ucx -H node1,node2 -x UCX_NET_DEVICES=rxe0:1 ./ring";
  const planOf = (rest) => output(`plan --from examples/cluster ${STACKS} ${rest}`);

  test("leads with wireup run, and keeps a wrapper for --verbose", () => {
    const brief = planOf(`-- ${perHost}`);
    expect(brief).toContain(`\n  wireup run --fix -- ${perHost}\nWhere you cannot use \`run\`, --verbose prints`);
    expect(brief).not.toContain("/bin/sh");
    expect(planOf(`--verbose -- ${perHost}`)).toMatch(/Or, without wireup:\n {2}mpirun .* \/bin\/sh -c/);
  });

  test("hands run the flags that chose the live hosts and the library", () => {
    const flagsAndJob = "--via local --stack nccl@2.23.4 -- NCCL_IB_TIMOUT=22 ./train";
    expect(output(`plan ${flagsAndJob}`)).toContain(`wireup run --fix ${flagsAndJob}\n`);
  });

  test("shows a corrected command that is short", () => {
    expect(planOf("-- mpirun -H node1,node2 ./ring")).toMatch(/Or, without wireup:\n {2}mpirun .*--mca pml ucx/);
  });
});

describe("a log that settles nothing", () => {
  test("gets the commands that would, with its hosts", () => {
    expect(output(`explain ${LOG}`)).toContain(
      `wireup survey --hosts 'node[1-2]' -o facts.json\n    wireup explain ${LOG} --from facts.json -- LAUNCH\n`,
    );
  });

  test("is not told to add the facts that it has", () => {
    const text = output(`explain ${LOG} --from test/explain/fixtures/port-down-hosts/node1`);
    expect(text).toContain("Run the job again with these settings");
    expect(text).not.toContain("facts.json");
  });
});

test("a finding's fix is wireup run where the corrected command would need a wrapper", () => {
  const launch = "srun -w node1,node2 apptainer exec --env NCCL_IB_TIMOUT=22 i.sif train";
  const { findings } = JSON.parse(output(`check --json --from examples/cluster --stack nccl@2.23.4 -- ${launch}`));
  expect(findings.find(({ cause }) => cause === "unknown-variable").commands).toEqual([
    `wireup run --fix -- ${launch}`,
  ]);
});

test("the rail table has no column for a job that there is not", () => {
  expect(output("check --from examples/cluster")).toContain("STATE   Gb/s  HOSTS\n");
});
