import { expect, test } from "vitest";
import { renderCheck } from "../../src/report/text/check.js";
import { styleFor } from "../../src/report/text/style.js";
import { alarms, checked, taken } from "../support/check.js";
import { infiniband, onDevice, onHost, onPort, routedRoce } from "../support/clusters.js";

const named = (...names) => ({ hosts: names.map((name) => ({ name })) });
const text = (report) => renderCheck(report, styleFor({ colour: false, verbose: false }));
const broken = infiniband({ odd: onPort({ state: "down" }) });

test("only the job's hosts are judged, under any domain", () => {
  const report = checked(broken, "nccl", {}, named("NODE1.example.org", "node2", "node9"));
  expect([alarms(report), taken(report)]).toEqual([[], ["mlx5_0:1", "mlx5_0:1", "unknown"]]);
  expect(report.unchecked).toContain("node9: the input has no facts about them.");
});

test("a job on one host gets no error from the network", () => {
  expect(alarms(checked(broken, "ucx", { UCX_TLS: "rc,sm" }, named("node3")), ["error"])).toEqual([]);
});

test("a host that did not answer costs only itself", () => {
  const report = checked(
    infiniband({ odd: onHost({ devices: [], unreachable: "ssh: connect to host node3: refused" }) }),
    "ucx",
  );
  expect([alarms(report), taken(report)]).toEqual([
    ["error launcher-failure node3"],
    ["mlx5_0:1", "mlx5_0:1", "unknown"],
  ]);
});

test("an unknown version is modelled as the nearest, and says so", () => {
  expect(checked(infiniband(), "ucx@1.99").unchecked).toContain(
    "UCX 1.99: modelled as 1.22, the nearest known version.",
  );
  expect(checked(infiniband(), "ucx@1.22.3").stacks[0].modelledAs).toBeUndefined();
});

test("the program's library beats the launcher's and what is merely installed", () => {
  const libraries = [
    { stack: "mpich", version: "4.0.2", foundBy: "installed" },
    { stack: "openmpi", version: "4.1.4", foundBy: "launcher" },
    { stack: "openmpi", version: "5.0.6", foundBy: "program" },
  ];
  const { stacks } = checked(
    infiniband({ each: onHost({ libraries }) }),
    "",
    {},
    { command: ["srun", "./a"], launcher: "srun" },
  );
  expect(stacks[0]).toMatchObject({ name: "openmpi", version: "5.0.6" });
});

test.each([
  ["UCX_NET_DEVICES", {}, ["warning unknown-variable node2,node3"]],
  ["UCX_NET_DEVICES", { UCX_NET_DEVICES: "mlx5_0:1" }, []],
  ["UCX_HOME", {}, []],
  ["NCCL_IB_HCA", {}, []],
])("an exported %s that reaches only the launch host, where logins have %o", (name, env, expected) => {
  const settings = [{ name, value: "mlx5_0:1", source: "environment", reach: "launch-host" }];
  const job = { settings, launcher: "openmpi", launchHost: "node1" };
  expect(alarms(checked(infiniband({ each: onHost({ env }) }), "openmpi ucx", {}, job))).toEqual(expected);
});

test("a thousand hosts make one finding on one screen of 80 columns", () => {
  const each = (made, id) => id % 7 || onHost({ limits: { memlockBytes: 65536 } })(made);
  const report = checked(routedRoce({ hosts: 1000, rails: 8, each }), "nccl", { NCCL_CROSS_NIC: "0" });
  const lines = text(report).split("\n");
  expect(report.findings.map(({ hosts }) => hosts.length)).toEqual([142]);
  expect(lines.length).toBeLessThan(40);
  expect(lines.filter((line) => line.length > 80 && !line.includes("sudo"))).toEqual([]);
});

test("text from a host cannot drive the terminal", () => {
  const report = checked(
    infiniband({ each: onDevice({ name: "mlx\x1b[2J" }), odd: onHost({ remarks: ["\x9b31m\x07"] }) }),
    "nccl",
  );
  expect(text(report)).toContain("mlx\\x1b[2J");
  expect(text(report)).not.toMatch(/[^\n -~]/);
});
