import { expect, test } from "vitest";
import { cluster, host, ibAdapter, roceAdapter } from "../support/hosts.js";
import { verdict } from "../support/verdict.js";

const mellanox = cluster(2, (id) => host(id, [ibAdapter(id, 0)]));
const e810 = (facts) =>
  cluster(2, (id) => {
    const { device, nic } = roceAdapter(id, 0);
    return host(id, [{ nic, device: { ...device, name: "irdma0", driver: "ice", vendorId: 0x8086 } }], facts);
  });
const intel = (facts, env) => verdict(facts, "intelmpi@2021.17", env);

test.each([
  ["2021.17", mellanox, "ofi mlx"],
  ["2019.4", mellanox, "ofi verbs;ofi_rxm"],
  ["2021.17", e810(), "ofi psm3"],
  ["2021.1", e810(), "ofi verbs;ofi_rxm"],
])("%s picks its provider by the adapter (%#)", (version, facts, path) => {
  expect(verdict(facts, `intelmpi@${version}`)).toMatchObject({ path, findings: [] });
});

test("2018 does not use libfabric", () => {
  expect(verdict(mellanox, "intelmpi@2018", { I_MPI_FABRICS: "shm:dapl" }).path).toMatch(/^dapl/);
});

test("the bundled libfabric counts, unless it is switched off", () => {
  const facts = e810({ libraries: [{ stack: "libfabric", foundBy: "installed", components: ["verbs", "tcp"] }] });
  expect(intel(facts).path).toBe("ofi psm3");
  expect(intel(facts, { I_MPI_OFI_LIBRARY_INTERNAL: "0" }).path).toBe("ofi verbs;ofi_rxm");
});

test("I_MPI_OFI_PROVIDER and FI_PROVIDER must both permit the provider", () => {
  const result = intel(e810(), { I_MPI_OFI_PROVIDER: "tcp", FI_PROVIDER: "psm3" });
  expect(result.findings).toEqual(["error transport-unavailable"]);
  expect(result.planned().findings).toEqual([]);
  expect(intel(e810(), { I_MPI_OFI_PROVIDER: "psm3", FI_PROVIDER: "psm3" }).findings).toEqual([]);
});

test("mlx needs a Mellanox adapter", () => {
  expect(intel(e810(), { FI_PROVIDER: "mlx" }).findings).toEqual(["error transport-unavailable"]);
  expect(intel(mellanox, { FI_PROVIDER: "mlx" }).findings).toEqual([]);
});

test("under mlx, a UCX filter that matches nothing is a warning, because its effect is not proven", () => {
  const { uses, findings } = intel(mellanox, { UCX_NET_DEVICES: "mlx5_3:1" });
  expect(uses).toEqual(["unknown", "unknown"]);
  expect(findings).toEqual(["warning device-missing"]);
});

test.each([
  ["shm:ofi", []],
  ["shm:dapl", ["warning unknown-variable"]],
  ["shm", ["error transport-unavailable"]],
])("I_MPI_FABRICS=%s gives %j", (value, findings) => {
  expect(intel(mellanox, { I_MPI_FABRICS: value }).findings).toEqual(findings);
});

test("a NIC list of Intel MPI's own makes the ports unknown", () => {
  expect(intel(e810(), { I_MPI_OFI_NIC_LIST: "irdma0" })).toMatchObject({ uses: ["unknown", "unknown"], findings: [] });
});

test("a small FI_UNIVERSE_SIZE does not make verbs fit a small completion queue, so the plan takes psm3", () => {
  const facts = e810();
  for (const { devices } of facts.hosts) devices[0].limits = { maxCqe: 32767 };
  const result = intel(facts, { FI_PROVIDER: "verbs", FI_UNIVERSE_SIZE: "16" });
  expect(result.findings).toEqual(["error resource-exhausted"]);
  expect(result.planned()).toMatchObject({ findings: [], path: "ofi psm3" });
  expect(intel(e810(), { FI_PROVIDER: "verbs" }).findings).toEqual([]);
});

test.each(["shm:ofi", "ofi", "ofi:ofi"])("I_MPI_FABRICS=%s is not a retired fabric", (I_MPI_FABRICS) => {
  expect(intel(mellanox, { I_MPI_FABRICS }).findings).toEqual([]);
});

test("a plan does not change the provider to silence a retired variable", () => {
  expect(intel(mellanox, { I_MPI_DAPL_PROVIDER: "ofa-v2-ib0" }).planned().plan.env).toEqual({});
});
