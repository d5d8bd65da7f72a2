// Whole jobs: what `check` says, and which ports the hosts take under the plan.
import { expect, test } from "vitest";
import { checked, planned } from "../support/check.js";
import { cluster, host, ibAdapter, roceAdapter, settingsFile } from "../support/hosts.js";

const CM = { MV2_USE_RDMA_CM: "1" };
const TWO_RAILS = { MV2_NUM_HCAS: "2" };
const OPENIB = { OMPI_MCA_btl: "openib,self" };

const odd = (usual, third) => (id) => (id === 3 ? third : usual)(id);
const withFile = (build, name, text) => (id) => ({ ...build(id), files: [settingsFile(name, text(id))] });
const single = (id) => host(id, [ibAdapter(id, 0)]);
const dual = (id) => host(id, [ibAdapter(id, 0), ibAdapter(id, 1, { fabric: 2 })]);
const swapped = (id) => host(id, [ibAdapter(id, 0, { fabric: 2 }), ibAdapter(id, 1)]);
const spare = (id) => host(id, [ibAdapter(id, 0), ibAdapter(id, 1, { state: "down" })]);
const roce = (id) => host(id, [roceAdapter(id, 0)]);
const ethernetFirst = (id) => host(id, [roceAdapter(id, 0, { name: "mlx4_0", rateGbps: 40 }), ibAdapter(id, 1)]);
const unplugged = (id) => host(id, [ibAdapter(id, 0, { state: "down" })]);
const renamed = (id) => host(id, [ibAdapter(id, 0, { name: "mlx4_0" })]);
const addresses = (id) => `10.101.0.${id}\n10.102.1.${id}\n`;
const entry = (name, library, parameters) =>
  `${name} u2.0 nonthreadsafe default ${library} dapl.2.0 "${parameters}" ""\n`;
const byInterface = () => entry("a", "libdaplofa.so.2", "ib0 0") + entry("b", "libdaplofa.so.2", "ib1 0");
const byDevice = () => entry("a", "libdaploscm.so.2", "mlx5_0 1") + entry("b", "libdaploscm.so.2", "mlx5_1 1");

function run(stack, env, build) {
  const hosts = cluster(3, build);
  const job = { launcher: "hydra", ranks: 12, ranksPerHost: 4 };
  const changes = planned(hosts, stack, env, job);
  return { before: checked(hosts, stack, env, job), changes, after: checked(hosts, stack, env, { ...job, changes }) };
}

const accusations = ({ findings }) =>
  findings
    .filter(({ severity }) => severity !== "note")
    .map(({ cause, hosts }) => `${cause} ${hosts.length === 3 ? "all" : hosts}`);

test.each([
  ["mvapich2@2.3b", {}, spare],
  ["mvapich2@2.3.7", {}, odd(single, ethernetFirst)],
  ["mvapich2@2.3.7", {}, roce],
  ["mvapich2@2.1", { ...CM, MV2_USE_RoCE: "1" }, roce],
  ["mvapich2@2.1", TWO_RAILS, dual],
  ["mvapich2@2.1", { MV2_NUM_HCAS: "1" }, odd(single, ethernetFirst)],
  ["mvapich2@2.3.7", { ...CM, ...TWO_RAILS }, withFile(dual, "mv2.conf", addresses)],
  ["mvapich2@2.1", CM, withFile(dual, "mv2.conf", addresses)],
  [
    "openmpi",
    { ...OPENIB, OMPI_MCA_pml: "ob1", OMPI_MCA_btl_openib_allow_ib: "1", OMPI_MCA_mtl_ofi_disable_hmem: "1" },
    single,
  ],
  ["intelmpi@5.1.3", {}, withFile(dual, "dat.conf", byInterface)],
  ["intelmpi@2018", { I_MPI_FABRICS: "shm:dapl" }, withFile(spare, "dat.conf", byDevice)],
  ["hpmpi@2.2", {}, withFile(dual, "dat.conf", byInterface)],
  ["hpmpi@2.2.7", {}, spare],
  ["openmpi@1.8.8", OPENIB, dual],
  ["openmpi@1.8.8", OPENIB, spare],
  ["openmpi@1.8.8", OPENIB, roce],
])("%#: %s under %o is healthy", (stack, env, build) => {
  const { before, changes } = run(stack, env, build);
  expect([accusations(before), changes.env, changes.hosts]).toEqual([[], {}, {}]);
  expect(before.selections.map(({ transport }) => transport)).toEqual(["rdma", "rdma", "rdma"]);
});

test.each([
  ["mvapich2@2.1", {}, odd(single, ethernetFirst), ["link-layer-mismatch node3"], ["mlx5_1:1"]],
  ["mvapich2@2.3", { MV2_USE_RDMA_CM: "0" }, odd(single, ethernetFirst), ["link-layer-mismatch node3"], ["mlx5_1:1"]],
  ["mvapich2@2.3b", {}, ethernetFirst, ["link-layer-mismatch all"], ["mlx5_1:1"]],
  ["mvapich2@2.3.7", {}, dual, ["subnet-mismatch all"], ["mlx5_0:1", "mlx5_1:1"]],
  ["mvapich2@2.3.7", TWO_RAILS, odd(dual, swapped), ["subnet-mismatch node3"], ["mlx5_1:1", "mlx5_0:1"]],
  ["mvapich2@2.3b", { MV2_IBA_HCA: "mlx5_0" }, odd(single, renamed), ["device-missing node3"], ["mlx4_0:1"]],
  [
    "mvapich2@2.3.7",
    { MV2_IBA_HCA: "mlx5_0,mlx5_1" },
    dual,
    ["device-missing all", "unknown-variable all"],
    ["mlx5_0:1", "mlx5_1:1"],
  ],
  ["mvapich2@2.3.7", TWO_RAILS, odd(dual, spare), ["port-down node3"], ["mlx5_0:1"]],
  ["mvapich2@2.2", { MV2_USE_RoCE: "yes" }, roce, ["link-layer-mismatch all", "unknown-variable all"], ["mlx5_0:1"]],
  ["mvapich2@2.3.7", { MV2_DEFAULT_GID_INDEX: "7" }, roce, ["gid-mismatch all"], ["mlx5_0:1"]],
  [
    "intelmpi@4.1",
    {},
    withFile(odd(dual, swapped), "dat.conf", byInterface),
    ["dapl-provider-mismatch node3"],
    ["mlx5_1:1"],
  ],
  ["hpmpi@2.2", {}, withFile(odd(dual, swapped), "dat.conf", byDevice), ["dapl-provider-mismatch node3"], ["mlx5_1:1"]],
  [
    "intelmpi@2.0.1",
    {},
    withFile(odd(single, renamed), "dat.conf", byDevice),
    ["dapl-provider-mismatch node3"],
    ["mlx4_0:1"],
  ],
  ["hpmpi@2.2.7", {}, dual, ["subnet-mismatch all"], ["mlx5_0:1"]],
  ["openmpi@4.1.4", { ...OPENIB, OMPI_MCA_pml: "ob1" }, single, ["transport-unavailable all"], ["mlx5_0:1"]],
  ["openmpi@3.1.6", { ...OPENIB, OMPI_MCA_pml: "ob1" }, roce, ["receive-queue-mismatch all"], ["mlx5_0:1"]],
  [
    "openmpi@1.8.8",
    { ...OPENIB, OMPI_MCA_btl_openib_receive_queues: "P,65536" },
    single,
    ["receive-queue-mismatch all"],
    ["mlx5_0:1"],
  ],
  [
    "openmpi@1.8.8",
    { ...OPENIB, OMPI_MCA_btl_openib_if_include: "mlx5_0" },
    odd(single, renamed),
    ["device-missing node3"],
    ["mlx4_0:1"],
  ],
  ["openmpi@1.8.8", OPENIB, odd(dual, swapped), ["subnet-mismatch node3"], ["mlx5_1:1"]],
])("%#: %s under %o is found out and mended", (stack, env, build, causes, ports) => {
  const { before, after } = run(stack, env, build);
  expect([...new Set(accusations(before))]).toEqual(causes);
  expect([accusations(after), after.selections[2].ports]).toEqual([[], ports]);
});

test.each([
  ["another host's address", { MV2_NUM_HCAS: "1" }, () => addresses(1), "address-file node2,node3"],
  ["another order", TWO_RAILS, odd(addresses, () => "10.102.1.3\n10.101.0.3\n"), "rdma-cm-multirail node3"],
])("an mv2.conf with %s is written anew, and RDMA CM stays on", (_, env, text, cause) => {
  const { before, changes, after } = run("mvapich2@2.3.7", { ...CM, ...env }, withFile(dual, "mv2.conf", text));
  expect([accusations(before), accusations(after), changes.env.MV2_USE_RDMA_CM]).toEqual([[cause], [], undefined]);
  expect(changes.hosts.node3.files["mv2.conf"]).toMatch(/^10\.101\.0\.3\n/);
});

test.each(["mvapich2@2.1", "mvapich2@2.3.7", "intelmpi@2.0.1", "hpmpi@2.2.7", "openmpi@1.8.8"])(
  "under %s, a host whose only port is down is left to the administrator",
  (stack) => {
    const { changes } = run(stack, OPENIB, withFile(odd(single, unplugged), "dat.conf", byDevice));
    expect(changes.unresolved).toContainEqual(expect.objectContaining({ cause: "port-down", hosts: ["node3"] }));
  },
);
