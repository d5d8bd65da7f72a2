import { expect, test } from "vitest";
import { alarms } from "../support/check.js";
import { wireup } from "../support/cli.js";
import { fit, infiniband, onPort } from "../support/clusters.js";
import { ibAdapter } from "../support/hosts.js";
import { folderWith } from "./support.js";

/** Two compute rails and a storage port on a fabric of its own, with node2 and node3 slow on the first rail. */
function underSite(site, command, ...args) {
  const each = (made, id) => {
    fit(made, ibAdapter(id, 7, { fabric: 2 }));
    if (id === 2 || id === 3) onPort({ rateGbps: 50 })(made);
  };
  const folder = folderWith({ "cluster.json": infiniband({ hosts: 5, rails: 2, each }), "wireup.json": site });
  return wireup([command, "--json", "--from", "cluster.json", ...args], folder);
}

test("names rails", () => {
  const rails = [
    { name: "compute", smLid: 1 },
    { name: "storage", subnet: "10.102.0.0/16" },
  ];
  expect(
    underSite({ rails }, "check")
      .json()
      .rails.map(({ name }) => name),
  ).toEqual(["compute 1", "compute 2", "storage"]);
});

test("accepts a finding on the listed hosts alone, and gives the reason", () => {
  const report = underSite(
    { accept: [{ cause: "link-degraded", hosts: "node2", reason: "split cable" }] },
    "check",
  ).json();
  expect(alarms(report)).toEqual(["warning link-degraded node3"]);
  expect(report.findings[1]).toMatchObject({ severity: "note", hosts: ["node2"], accepted: "split cable" });
});

test("a plan keeps the job off adapters that are to be left alone", () => {
  const plan = underSite({ leaveAlone: ["mlx5_7*"] }, "plan", "--stack", "ucx").json();
  expect(plan.env).toEqual({ UCX_NET_DEVICES: "mlx5_0:1,mlx5_1:1" });
});

test("defaults fill in for flags, and yield to them", () => {
  const defaults = { strict: true, via: "srun", stack: ["nccl"] };
  expect(underSite({ defaults }, "check").status).toBe(1);
  expect(underSite({ defaults }, "check", "--", "./train").json().stacks[0].name).toBe("nccl");
  expect(underSite({ defaults }, "check", "--stack", "ucx", "--", "./train").json().stacks[0].name).toBe("ucx");
});

test("a file saved on Windows reads the same", () => {
  expect(underSite('\uFEFF{\r\n"defaults": {"strict": true}\r\n}\r\n', "check").status).toBe(1);
});

test.each([
  [{ accept: [{ cause: "port-down" }] }, /accept\[0\]\.reason: it is missing/],
  [{ accept: [{ cause: "portdown", reason: "spare" }] }, /unknown value "portdown"; did you mean port-down\?/],
  [
    { accept: [{ cause: "port-down", reason: "spare", host: "a" }] },
    /accept\[0\]: unknown key "host"; did you mean hosts/,
  ],
  [{ leavealone: [] }, /did you mean leaveAlone\?/],
  [{ defaults: { exec: "sh" } }, /defaults: unknown key "exec"; choose from via, fanout/],
  [{ defaults: { stack: ["nccll"] } }, /wireup.json is not a valid site file: unknown stack "nccll"/],
  ['{"rails": [],}', /wireup.json is not a site file: .*trailing commas/],
  ["\n", /it is empty/],
])("refuses %j", (site, message) => {
  expect(underSite(site, "check")).toMatchObject({ status: 2, stdout: "", stderr: expect.stringMatching(message) });
});
