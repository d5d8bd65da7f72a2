import { expect, test } from "vitest";
import { alarms, checked, planned } from "../support/check.js";
import { infiniband, onDevice, onHost, onPort, roce } from "../support/clusters.js";
import { settingsFile } from "../support/hosts.js";

const ALL = "node1,node2,node3";
const mca = (parameters) =>
  Object.fromEntries(Object.entries(parameters).map(([name, value]) => [`OMPI_MCA_${name}`, value]));
const withFiles = (...files) => infiniband({ each: onHost({ files }) });
const PARAMS = "openmpi-mca-params.conf";
const DEBIAN = settingsFile(PARAMS, "mtl = ^ofi\nbtl = ^uct,openib,ofi\npml = ^ucx\n");
const broadcom = roce({ each: onDevice({ driver: "bnxt_en" }) });
const pathOf = (hosts, version, env) => checked(hosts, `openmpi@${version}`, env).choices[0].path;

test.each([
  ["Mellanox", infiniband(), "5.0.6", {}, "pml ucx"],
  ["another driver", broadcom, "5.0.6", {}, "pml ob1, btl tcp"],
  ["another driver, asked for", broadcom, "5.0.6", mca({ pml: "ucx" }), "pml ucx"],
  ["another driver, let through", broadcom, "5.0.6", mca({ pml_ucx_devices: "any" }), "pml ucx"],
  ["another driver, before the gate", broadcom, "4.0.3", {}, "pml ucx"],
  ["UCX cut down to TCP", infiniband(), "5.0.6", { UCX_TLS: "tcp,sm" }, "pml ob1, btl tcp"],
  ["the same, asked for", infiniband(), "5.0.6", { UCX_TLS: "tcp,sm", ...mca({ pml: "ucx" }) }, "no pml"],
  ["before UCX", infiniband(), "1.8.8", {}, "pml ob1, btl openib"],
  ["Debian's file", withFiles(DEBIAN), "4.1.4", {}, "pml ob1, btl tcp"],
  ["the command beats the file", withFiles(DEBIAN), "4.1.4", mca({ pml: "ucx" }), "pml ucx"],
  [
    "the user's file beats the system's",
    withFiles(settingsFile(PARAMS, "pml=ucx\r\n", "user"), DEBIAN),
    "4.1.4",
    {},
    "pml ucx",
  ],
  [
    "the override file beats all",
    withFiles(settingsFile("openmpi-mca-params-override.conf", "pml = ob1")),
    "5.0.6",
    mca({ pml: "ucx" }),
    "pml ob1, btl tcp",
  ],
  ["no files", withFiles(DEBIAN), "4.1.4", mca({ mca_base_param_files: "none" }), "pml ucx"],
])("%s", (_, hosts, version, env, path) => {
  expect(pathOf(hosts, version, env)).toBe(path);
});

test("silent TCP cites the line that causes it, and the way out", () => {
  const [finding] = checked(withFiles(DEBIAN), "openmpi@4.1.4").findings;
  expect(finding).toMatchObject({ cause: "tcp-fallback", settings: { OMPI_MCA_pml: "ucx" } });
  expect(finding.evidence[0]).toBe("pml=^ucx (/etc/openmpi-mca-params.conf line 3) excludes UCX");
});

test("one host with its port down takes another PML, which is fatal", () => {
  expect(alarms(checked(infiniband({ odd: onPort({ state: "down" }) }), "openmpi@5.0.6"))).toEqual([
    "error port-down node3",
  ]);
});

test.each([
  [mca({ btl: "^openib,^tcp" }), "transport-unavailable"],
  [mca({ btl: "openib,self,sm" }), "transport-unavailable"],
  [mca({ pml: "ob1", btl: "self,sm" }), "transport-unavailable"],
  [mca({ pml: "ob1", btl_tcp_if_include: "bond0" }), "bootstrap-interface"],
])("%o fails of %s", (env, cause) => {
  expect(alarms(checked(infiniband(), "openmpi@5.0.6", env), ["error"])).toEqual([`error ${cause} ${ALL}`]);
});

test("a build without UCX cannot be asked for it", () => {
  const libraries = [{ stack: "openmpi", version: "5.0.6", foundBy: "launcher", components: ["pml/ob1", "btl/tcp"] }];
  const [finding] = checked(infiniband({ each: onHost({ libraries }) }), "openmpi", mca({ pml: "ucx" })).findings;
  expect([finding.cause, finding.evidence[1]]).toEqual(["transport-unavailable", "this Open MPI has no UCX PML"]);
});

test("beside NCCL, MPI over TCP is no alarm", () => {
  const env = mca({ pml: "ob1", btl: "tcp,self", btl_tcp_if_include: "10.0.0.0/24" });
  expect(alarms(checked(infiniband(), "openmpi@4.1.4 nccl", env))).toEqual([]);
});

test("under the OFI MTL of 4.1, unbound ranks may take any adapter", () => {
  const found = (version, binding) => {
    const job = { ranksPerHost: 1, command: ["mpirun", "--bind-to", binding, "./solver"] };
    return alarms(checked(roce({ rails: 2 }), `openmpi@${version}`, mca({ pml: "cm", mtl: "ofi" }), job));
  };
  expect(found("4.1.4", "none")).toEqual([`warning subnet-mismatch ${ALL}`]);
  expect([found("4.1.4", "core"), found("5.0.11", "none")]).toEqual([[], []]);
});

test("under the OFI MTL, hosts must take one provider", () => {
  const having = (...components) => onHost({ libraries: [{ stack: "libfabric", foundBy: "installed", components }] });
  const hosts = roce({ each: having("verbs"), odd: having("verbs", "psm3") });
  const found = (more) => alarms(checked(hosts, "openmpi@5.0.11", mca({ pml: "cm", mtl: "ofi", ...more })));
  expect(found()).toEqual(["error transport-unavailable node3"]);
  expect(found({ mtl_ofi_provider_include: "verbs;ofi_rxm" })).toEqual([]);
});

test("a wrong UCX_NET_DEVICES is mended, and not worked around with openib", () => {
  expect(planned(infiniband(), "openmpi@4.1.4", { UCX_NET_DEVICES: "mlx5_1:1" }).env).toEqual({
    UCX_NET_DEVICES: null,
  });
});

test("a GPU transport takes UCX over TCP through the gate", () => {
  const env = { UCX_TLS: "tcp,cuda,sm", ...mca({ pml: "ucx" }) };
  expect(alarms(checked(infiniband(), "openmpi@5.0.6", env))).toEqual([`warning tcp-fallback ${ALL}`]);
});

test("an adapter that UCX can drive is given to UCX, and not to openib", () => {
  expect(alarms(checked(broadcom, "openmpi@4.1.4"))).toEqual([`warning tcp-fallback ${ALL}`]);
  expect(planned(broadcom, "openmpi@4.1.4").env).toEqual(mca({ pml: "ucx" }));
});
