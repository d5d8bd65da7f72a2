import { describe, expect, test } from "vitest";
import { globMatcher } from "../../src/stacks/libfabric/glob.js";
import { cluster, host, ibAdapter, roceAdapter, settingsFile } from "../support/hosts.js";
import { verdict } from "../support/verdict.js";

const twoRails = (id) => [roceAdapter(id, 0), roceAdapter(id, 1)];
const swapped = (id) => [roceAdapter(id, 0, { subnet: 2 }), roceAdapter(id, 1, { subnet: 1 })];
const hosts = (adapters = twoRails, facts = {}) => cluster(3, (id) => host(id, adapters(id), facts));
const oneOdd = (odd) => hosts((id) => (id === 3 ? odd(id) : twoRails(id)));
const builtWith = (...components) => ({ libraries: [{ stack: "libfabric", foundBy: "program", components }] });
const everywhere = (use) => [use, use, use];
const withDevice = ({ device, nic }, facts) => ({ device: { ...device, ...facts }, nic });
const withAddresses = ({ device, nic }, addresses) => ({ device, nic: { ...nic, addresses } });
const ofi = (facts, env, options) => verdict(facts, "libfabric@2.3", env, options);

describe("the choice of provider", () => {
  const built = hosts(twoRails, builtWith("verbs", "psm3", "tcp", "ofi_rxm"));

  test.each([
    [undefined, "ofi psm3"],
    ["verbs,psm3", "ofi psm3"],
    ["VERBS", "ofi verbs;ofi_rxm"],
    ["verbs;ofi_rxm", "ofi verbs;ofi_rxm"],
    ["^psm3", "ofi verbs;ofi_rxm"],
    ["^psm3,ofi_rxm", "ofi tcp"],
    ["tcp;ofi_rxm", "ofi tcp"],
  ])("FI_PROVIDER=%s filters and does not reorder: %s", (value, path) => {
    expect(ofi(built, value ? { FI_PROVIDER: value } : {}).path).toBe(path);
  });

  test.each(["psm2", "verb", "efa"])("FI_PROVIDER=%s leaves nothing, and the plan names one that runs", (value) => {
    const result = ofi(built, { FI_PROVIDER: value });
    expect(result.findings).toEqual(["error transport-unavailable"]);
    expect(result.planned().findings).toEqual([]);
  });

  test("a provider without a model is unknown, unless the build lacks it", () => {
    expect(ofi(hosts(), { FI_PROVIDER: "cxi" })).toMatchObject({ uses: everywhere("unknown"), findings: [] });
    expect(ofi(built, { FI_PROVIDER: "cxi" }).findings).toEqual(["error transport-unavailable"]);
  });

  test("a release from before a provider cannot have it", () => {
    expect(verdict(hosts(), "libfabric@1.11", { FI_PROVIDER: "psm3" }).uses).toEqual(everywhere("none"));
    expect(verdict(hosts(), "libfabric@1.12", { FI_PROVIDER: "psm3" }).uses).toEqual(everywhere("mlx5_0:1"));
  });

  test("hosts that take different providers fail, until one is named", () => {
    const mixed = cluster(3, (id) =>
      host(id, twoRails(id), id === 2 ? builtWith("verbs", "psm3") : builtWith("verbs")),
    );
    const result = ofi(mixed);
    expect(result.report.findings).toMatchObject([
      { cause: "transport-unavailable", severity: "error", hosts: ["node2"] },
    ]);
    expect(result.planned()).toMatchObject({ findings: [], path: "ofi verbs;ofi_rxm" });
  });

  test.each([
    ["2.3", "FI_PROVIDER=tcp\n", {}, "ofi tcp"],
    ["1.17", "FI_PROVIDER=tcp\n", {}, "ofi verbs;ofi_rxm"],
    ["2.3", "FI_PROVIDER = tcp\n", {}, "ofi verbs;ofi_rxm"],
    ["2.3", "FI_PROVIDER=tcp\n", { FI_PROVIDER: "verbs" }, "ofi verbs;ofi_rxm"],
    ["2.3", "FI_PROVIDER=tcp\n", { FI_PROVIDER: "verbs", FI_PREFER_SYSCONFIG: "1" }, "ofi tcp"],
  ])("%s with libfabric.conf %j and %j takes %s", (version, text, env, path) => {
    const facts = hosts(twoRails, { files: [settingsFile("libfabric.conf", text)] });
    expect(verdict(facts, `libfabric@${version}`, env).path).toBe(path);
  });
});

describe("verbs", () => {
  const VERBS = { FI_PROVIDER: "verbs;ofi_rxm" };

  test("a device name is a prefix, and an interface name is one only if no interface has it", () => {
    const many = hosts((id) => [
      roceAdapter(id, 9, { name: "mlx5_10", subnet: 1 }),
      roceAdapter(id, 0, { name: "mlx5_1", subnet: 2 }),
    ]);
    expect(ofi(many, { FI_VERBS_DEVICE_NAME: "MLX5_1" }).uses[0]).toBe("mlx5_10:1");
    expect(ofi(many, { FI_VERBS_IFACE: "eth1" }).uses[0]).toBe("mlx5_1:1");
    expect(ofi(many, { FI_VERBS_IFACE: "eth" }).uses[0]).toBe("mlx5_10:1");
  });

  test("a list of devices matches nothing: fatal under verbs alone, else a silent move to TCP", () => {
    const list = { FI_VERBS_DEVICE_NAME: "mlx5_0,mlx5_1" };
    expect(ofi(hosts(), { ...VERBS, ...list }).findings).toEqual(["error device-missing"]);
    expect(ofi(hosts(), list).findings).toEqual(["warning device-missing", "warning tcp-fallback"]);
    expect(verdict(hosts(), "libfabric@1.9", { ...VERBS, ...list }).uses[0]).toBe("mlx5_0:1");
  });

  test("crossed rails fail, and the plan gives each host its own interface", () => {
    const result = ofi(oneOdd(swapped), VERBS);
    expect(result.findings).toEqual(["error subnet-mismatch"]);
    expect(result.planned()).toMatchObject({ findings: [], uses: ["mlx5_0:1", "mlx5_0:1", "mlx5_1:1"] });
  });

  test("several ranks spread over the adapters, which must then share a network", () => {
    expect(ofi(hosts(), VERBS).findings).toEqual([]);
    expect(ofi(hosts(), VERBS, { ranksPerHost: 2 }).findings).toEqual(["error subnet-mismatch"]);
    const oneFabric = hosts((id) => [ibAdapter(id, 0), ibAdapter(id, 1)]);
    expect(ofi(oneFabric, VERBS, { ranksPerHost: 2 }).uses[0]).toBe("mlx5_0:1,mlx5_1:1");
  });

  test("a host whose port has no address lands on TCP alone", () => {
    const facts = hosts((id) => [id === 3 ? withAddresses(roceAdapter(id, 0), []) : roceAdapter(id, 0)]);
    const { uses, findings } = ofi(facts);
    expect(uses).toEqual(["mlx5_0:1", "mlx5_0:1", "tcp"]);
    expect(findings).toEqual(["error rdma-cm-no-address"]);
  });

  test("InfiniBand without IPoIB is unknown, since native addresses may serve", () => {
    const facts = hosts((id) => [withAddresses(ibAdapter(id, 0), [])]);
    expect(ofi(facts, VERBS)).toMatchObject({ uses: everywhere("unknown"), findings: ["warning rdma-cm-no-address"] });
  });

  test("a link-local address cannot meet IPv4 peers", () => {
    const adapter = (id) => (id === 3 ? withAddresses(roceAdapter(id, 0), ["fe80::3/64"]) : roceAdapter(id, 0));
    const facts = hosts((id) => [adapter(id)]);
    expect(ofi(facts, VERBS).findings).toContain("error rdma-cm-no-address");
  });

  test("a closed rdma_cm node withdraws the provider", () => {
    expect(ofi(hosts(twoRails, { rdmaCm: "denied" }), VERBS).findings).toEqual(["error device-permission"]);
    expect(ofi(hosts(twoRails, { rdmaCm: "ok" }), VERBS).findings).toEqual([]);
  });

  test("ofi_rxm's completion queue must fit the adapter", () => {
    const limited = (maxCqe) => hosts((id) => [withDevice(roceAdapter(id, 0), { limits: { maxCqe } })]);
    const result = ofi(limited(32767));
    expect(result.findings).toEqual(["error resource-exhausted"]);
    expect(result.planned().findings).toEqual([]);
    expect(ofi(limited(32767), { FI_UNIVERSE_SIZE: "127" }).findings).toEqual([]);
    expect(ofi(limited(4194303)).findings).toEqual([]);
  });
});

describe("psm3", () => {
  const psm3 = (facts, env, options) => ofi(facts, { FI_PROVIDER: "psm3", ...env }, options);

  test.each([
    [{}, "mlx5_0:1"],
    [{ PSM3_NIC: "mlx5_1" }, "mlx5_1:1"],
    [{ PSM3_NIC: "1" }, "mlx5_1:1"],
    [{ PSM3_NIC: "mlx5_[!0]" }, "mlx5_1:1"],
    [{ PSM3_NIC: "!(mlx5_0)" }, "unknown"],
    [{ PSM3_SUBNETS: "^10.1.*,10.*" }, "mlx5_1:1"],
    [{ PSM3_MULTIRAIL: "1" }, "mlx5_0:1,mlx5_1:1"],
    [{ PSM3_MULTIRAIL: "1", PSM3_MULTIRAIL_MAP: "mlx5_1-0" }, "mlx5_1:1"],
  ])("with %j, eight ranks on two subnets take %s", (env, use) => {
    expect(psm3(hosts(), env, { ranksPerHost: 8 })).toMatchObject({ uses: everywhere(use), findings: [] });
  });

  test("ranks spread only within one subnet, and over the fastest adapters", () => {
    const rails = (rateGbps) => hosts((id) => [ibAdapter(id, 0, { rateGbps }), ibAdapter(id, 1)]);
    expect(psm3(rails(100), {}, { ranksPerHost: 2 }).uses[0]).toBe("mlx5_0:1,mlx5_1:1");
    expect(psm3(rails(100), { PSM3_NIC_SELECTION_ALG: "p" }, { ranksPerHost: 2 }).uses[0]).toBe("mlx5_0:1");
    expect(psm3(rails(25), {}, { ranksPerHost: 2 }).uses[0]).toBe("mlx5_1:1");
  });

  test("swapped names break one rail, but not multi-rail, which sorts by subnet", () => {
    const result = psm3(oneOdd(swapped));
    expect(result.findings).toEqual(["error subnet-mismatch"]);
    expect(result.planned().findings).toEqual([]);
    expect(psm3(oneOdd(swapped), { PSM3_MULTIRAIL: "1" }).findings).toEqual([]);
  });

  test("routed RoCE needs PSM3_ALLOW_ROUTERS, which the plan sets", () => {
    const routed = cluster(3, (id) => {
      const facts = host(id, [roceAdapter(id, 0, { subnet: 10 + id })]);
      return { ...facts, routes: [...facts.routes, { to: "10.8.0.0/13", dev: "eth1", via: `10.${10 + id}.0.254` }] };
    });
    const result = psm3(routed);
    expect(result.findings).toEqual(["error subnet-mismatch"]);
    expect(result.planned()).toMatchObject({
      findings: [],
      path: "ofi psm3",
      plan: { env: { PSM3_ALLOW_ROUTERS: "1" } },
    });
  });

  test("a name that matches nothing is fatal, and an interface name selects sockets", () => {
    expect(psm3(hosts(), { PSM3_NIC: "irdma0" }).findings).toEqual(["error device-missing"]);
    expect(psm3(hosts(), { PSM3_NIC: "eth0" }).findings).toEqual(["warning tcp-fallback"]);
  });

  test("psm3.conf counts, and the environment beats it", () => {
    const facts = hosts(twoRails, { files: [settingsFile("psm3.conf", "  PSM3_NIC=mlx5_1  # storage is on 0\n")] });
    expect(psm3(facts).uses[0]).toBe("mlx5_1:1");
    expect(psm3(facts, { PSM3_NIC: "mlx5_0" }).uses[0]).toBe("mlx5_0:1");
  });

  test.each([
    ["@(a|b)_?", "b_1", true],
    ["@(a|b)_?", "ab_1", false],
    ["mlx5_+([0-9])", "mlx5_12", true],
    ["10.1.*", "10x1.0", false],
    ["a|b", "a", false],
    ["@(a", "a", undefined],
    ["*(*(a))b", "aaa", undefined],
  ])("the glob %s on %s gives %s", (pattern, text, result) => {
    expect(globMatcher(pattern)?.test(text)).toBe(result);
  });
});

describe("psm2, efa and ucx", () => {
  const opa = hosts((id) => [0, 1].map((n) => withDevice(ibAdapter(id, n), { name: `hfi1_${n}`, driver: "hfi1" })));
  const efa = hosts((id) =>
    [0, 1].map((n) =>
      withDevice(roceAdapter(id, n, { linkLayer: "unknown", gids: [] }), {
        name: `efa_${n}`,
        driver: "efa",
        transport: "other",
      }),
    ),
  );

  test("HFI_UNIT picks an Omni-Path adapter", () => {
    expect(ofi(opa, { HFI_UNIT: "1" })).toMatchObject({ path: "ofi psm2", uses: everywhere("hfi1_1:1"), findings: [] });
    expect(ofi(opa, { HFI_UNIT: "-1" }, { ranksPerHost: 4 }).uses[0]).toBe("hfi1_0:1,hfi1_1:1");
    expect(ofi(opa, { FI_PROVIDER: "psm2", HFI_UNIT: "2" }).findings).toEqual(["error device-missing"]);
  });

  test("FI_EFA_IFACE takes exact names, from 2.0", () => {
    expect(ofi(efa)).toMatchObject({ path: "ofi efa", uses: everywhere("efa_0:1,efa_1:1"), findings: [] });
    expect(ofi(efa, { FI_EFA_IFACE: "efa_1" }).uses[0]).toBe("efa_1:1");
    expect(ofi(efa, { FI_PROVIDER: "efa", FI_EFA_IFACE: "efa" }).findings).toEqual(["error device-missing"]);
    expect(verdict(efa, "libfabric@1.22", { FI_EFA_IFACE: "efa_1" }).uses[0]).toBe("efa_0:1,efa_1:1");
  });

  test("FI_UCX_DEVICES is handed to UCX", () => {
    const env = { FI_PROVIDER: "ucx", FI_UCX_DEVICES: "mlx5_1:1" };
    expect(ofi(hosts(), env)).toMatchObject({ path: "ofi ucx", uses: everywhere("mlx5_1:1"), findings: [] });
    expect(ofi(hosts(), { ...env, FI_UCX_DEVICES: "mlx5_7:1" }).findings).toEqual(["error device-missing"]);
  });
});
