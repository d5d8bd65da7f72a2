// Run by lab/benchmarks.sh, which installs the two libraries.
import { expect, test } from "vitest";
import { swapNames } from "./support/faults.js";
import { countingPackets, wireup } from "./support/lab.js";

const INTEL = `${process.env.LAB_CONDA}/intelmpi`;
const MVAPICH = `${process.env.LAB_CONDA}/mvapich`;
const PAIR = ["-hosts", "node1,node2", "-ppn", "1", "-n", "2"];

const imb = [
  ...[`I_MPI_ROOT=${INTEL}`, `LD_LIBRARY_PATH=${INTEL}/lib`, `FI_PROVIDER_PATH=${INTEL}/lib`, "PSM3_NIC=rxe0"],
  ...[`${INTEL}/bin/mpiexec`, ...PAIR, `${INTEL}/bin/IMB-MPI1`, "-iter", "10", "-msglog", "10:14"],
  ...["PingPong", "Exchange", "Allreduce", "Allgatherv"],
];
const osu = (name) => [
  ...["UCX_NET_DEVICES=rxe0:1", "UCX_UD_VERBS_ETH_DGID_CHECK=n", `${MVAPICH}/bin/mpiexec`, ...PAIR],
  ...[`${MVAPICH}/libexec/osu-micro-benchmarks/mpi/${name}`, "-i", "10", "-x", "2", "-m", "1024:16384"],
];

test.runIf(process.env.LAB_BENCHMARKS).for([
  ["IMB-MPI1", imb, /PingPong.*Exchange.*Allreduce.*Allgatherv.*MPI_Finalize/s],
  ["osu_latency", osu("pt2pt/osu_latency"), /^16384 /m],
  ["osu_allreduce", osu("collective/osu_allreduce"), /^16384 /m],
])("%s runs over RDMA", async ([, launch, finished]) => {
  await swapNames("node2");
  const { result, packets } = await countingPackets(() => wireup(["run", "--fix", "--", ...launch]));
  console.log(result.stdout + result.stderr);
  expect([result.status, result.stdout]).toEqual([0, expect.stringMatching(finished)]);
  expect(packets.node2.rxe0 + packets.node2.rxe1).toBeGreaterThan(100);
});
