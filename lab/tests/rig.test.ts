import { expect, test } from "vitest";
import { lowMemlock, portDown, swapNames } from "./support/faults.js";
import { countingPackets, run, startSlurm } from "./support/lab.js";

const state = () => run("node1", "rdma link; ssh node2 'rdma link; ulimit -l'");

test("the unprivileged user runs wireup over ssh and under Slurm", async () => {
  await startSlurm();
  const { stdout } = await run("node1", "ssh node2 'id -un; wireup --version' && srun -w node2 hostname");
  expect(stdout).toMatch(/^lab\n\d+\.\d+\.\d+\nnode2\n$/);
});

test("faults take effect", async () => {
  await swapNames("node2");
  await portDown("node2", 2);
  await lowMemlock("node2");
  expect((await state()).stdout).toMatch(/rxe0\/1 state DOWN .* eth2 *\n64\n$/);
  expect((await run("node2", "ulimit -l")).stdout).toBe("64\n");
});

test("once they are undone, a job runs over RDMA", async () => {
  expect((await state()).stdout).toMatch(/rxe1\/1 state ACTIVE .* eth2 *\nunlimited\n$/);
  const { result, packets } = await countingPackets(() => run("node1", "mpiexec.mpich -hosts node1,node2 ring-mpich"));
  expect(result.stdout).toContain("ring ok");
  expect(packets.node2.rxe0).toBeGreaterThan(100);
});
