import { execFileSync } from "node:child_process";
import { readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { pack } from "tar-stream";
import { describe, expect, test } from "vitest";
import { readSaved } from "../../src/survey/saved/index.js";
import { wireup } from "../support/cli.js";
import {
  folderOf,
  hostIn,
  ibdev2netdev,
  ibstat,
  ibvDevinfo,
  ipAddr,
  portsIn,
  readFiles,
  readPaste,
  sampleHost,
} from "./samples.js";

const [one, two] = [ibstat(sampleHost(1)), ibstat(sampleHost(2))];
const lids = ({ hosts }) => hosts.map((host) => [host.name, portsIn(host)[0]?.lid]);
const labelled = (label, text) =>
  text
    .trimEnd()
    .split("\n")
    .map((line) => `${label}: ${line}\n`);
const banner = (hosts) => `---------------\n${hosts}\n---------------\n`;
const BOTH = [
  ["node1", 116],
  ["node2", 132],
];

describe("hosts in one text", () => {
  test.each([
    ["bash prompts", `[root@node1 ~]# ibstat\n${one}(env) ann@node2.site:~/a b$ sudo /usr/sbin/ibstat\n${two}`],
    ["SUSE and bare prompts", `node1:~ # ibstat\n${one}node2$ ibstat\n${two}`],
    ["ssh", `ann@login:~$ ssh node1 ibstat\n${one}ann@login:~$ ssh -q root@node2 'ibstat'\n${two}`],
    ["headings", `=== node1 ===\n${one}\nOn node2:\n\`\`\`\n$ ibstat\n${two}\`\`\`\n`],
    [
      "interleaved pdsh",
      labelled("node1", one)
        .map((line, at) => line + labelled("node2", two)[at])
        .join(""),
    ],
    ["Ansible", `node1 | CHANGED | rc=0 >>\n${one}node2 | CHANGED | rc=0 >>\n${two}`],
    ["pssh", `[1] 09:30:00 [SUCCESS] node1\n${one}[2] 09:30:01 [SUCCESS] node2\n${two}`],
    ["clush -b", `$ clush -b -w node[1-2] ibstat\n${banner("node1")}${one}${banner("node2")}${two}`],
  ])("are told apart by %s", async (_, text) => {
    const cluster = await readPaste(text);
    expect(lids(cluster)).toEqual(BOTH);
    expect(cluster.hosts.flatMap(({ remarks = [] }) => remarks)).toEqual([]);
  });

  test("are told apart by their GUIDs where nothing else does", async () => {
    expect(lids(await readPaste(one + two))).toEqual([
      ["paste", 116],
      ["paste-2", 132],
    ]);
  });

  test("are told apart by their LIDs where the GUIDs were blanked out", async () => {
    const { hosts } = await readPaste((one + two).replace(/0x\w+/g, "0xXXXX"));
    expect(hosts.map((host) => portsIn(host)[0].lid)).toEqual([116, 132]);
  });

  const [ip1, ip2] = [1, 2].map((id) => ipAddr(sampleHost(id)).replaceAll(":53:01", `:53:0${id}`));
  const [verbs1, verbs2] = [1, 2].map((id) => ibvDevinfo(sampleHost(id)));
  const [low, high] = [64, 4096].map((kib) => `max locked memory (kbytes, -l) ${kib}\n`);

  test.each([
    ["host by host", [low, ip1, one, verbs1, high, ip2, two, verbs2]],
    ["tool by tool", [one, two, low, ip1, ip2, high, verbs1, verbs2]],
    ["in changing order", [low, one, ip1, high, two, ip2, verbs2, verbs1]],
  ])("each get their own output when pasted %s without names", async (_, outputs) => {
    const { hosts } = await readPaste(outputs.join(""));
    expect(hosts.map((host) => [portsIn(host)[0].lid, host.limits.memlockBytes / 1024, host.remarks])).toEqual([
      [116, 64, undefined],
      [132, 4096, undefined],
    ]);
    expect(hosts.map(({ interfaces }) => interfaces.at(-1).addresses)).toEqual(
      [1, 2].map((id) => sampleHost(id).interfaces.at(-1).addresses),
    );
  });

  test.each(["[RANK] ", "[1,RANK]<stdout>:"])("may be ranks behind %s", async (label) => {
    const ranks = [one, two].map((text, rank) => text.replace(/^.+/gm, `${label.replace("RANK", rank)}$&`));
    expect(lids(await readPaste(ranks.join("")))).toEqual([
      ["task0", 116],
      ["task1", 132],
    ]);
  });

  test.each(["ann@example.org> wrote:", "### H100", "Ubuntu22.04:", "cx7:"])("are not named by %s", async (line) => {
    expect(lids(await readPaste(`${line}\n${one}`))).toEqual([["paste", 116]]);
  });

  test("share folded output, and may be unreachable", async () => {
    const text = `$ clush -ab 'ulimit -l'\n${banner("n[08-10] (3)")}64\nn11: ssh: connect to host n11 port 22: No route to host\n`;
    const { hosts } = await readPaste(text);
    expect(hosts.map(({ name, limits }) => [name, limits?.memlockBytes])).toEqual([
      ["n08", 65536],
      ["n09", 65536],
      ["n10", 65536],
      ["n11", undefined],
    ]);
    expect(hosts[3].unreachable).toMatch(/No route/);
  });

  test("may have refused the login", async () => {
    const { hosts } = await readPaste(`${labelled("n1", one).join("")}n2: ann@n2: Permission denied (publickey).\n`);
    expect(hosts[1]).toMatchObject({ name: "n2", unreachable: expect.stringContaining("Permission denied") });
  });

  test("one host is named after its file, unless that is no host's name", async () => {
    const text = `root@box:~# ibstat\n${one}`;
    expect((await readFiles({ "gpu07.txt": text }, "gpu07.txt")).hosts).toMatchObject([
      { name: "gpu07", hostname: "box" },
    ]);
    expect((await hostIn(text)).name).toBe("box");
  });

  test("may be runs of the collector", async () => {
    const run = (name) => `\n@wireup-survey 1\n@wireup files\nproc/sys/kernel/hostname:${name}\n@wireup-end\n`;
    const names = async (text) =>
      (await readPaste(text)).hosts.map(({ name, collectedVia }) => `${name} ${collectedVia}`);
    expect((await readPaste(labelled("n1", run("a1")).join(""))).remarks).toBeUndefined();
    expect(await names(`motd${run("a1")}${run("a2")}`)).toEqual(["a1 script", "a2 script"]);
    expect(await names([...labelled("n1", run("a1")), ...labelled("n2", run("a2"))].join(""))).toEqual([
      "n1 script",
      "n2 script",
    ]);
    expect(await names([...labelled(" 9", run("a1")), ...labelled("10", run("a2"))].join(""))).toEqual([
      "a1 script",
      "a2 script",
    ]);
    expect(await names(banner("n1") + run("a1") + banner("n2") + run("a2"))).toEqual(["n1 script", "n2 script"]);
  });
});

test("names the text that it does not understand", async () => {
  const { remarks } = await hostIn(`Hello all,\n${one.replace("\tPort 1:", "any idea?\n\tPort 1:")}`);
  expect(remarks).toEqual(['paste.txt: 2 lines not understood: "Hello all,", "any idea?"']);
});

test("reads a file of sysfs shown with cat", async () => {
  const read = await hostIn("$ cat /sys/class/infiniband/mlx5_0/ports/1/rate\n25 Gb/sec (1X EDR)\n");
  expect(portsIn(read)).toMatchObject([{ device: "mlx5_0", rateGbps: 25, lanes: 1 }]);
});

test("reads a settings file shown with cat, and sysfs shown with grep", async () => {
  const read = await hostIn(`$ cat ~/.nccl.conf\n# a comment\nNCCL_IB_HCA=mlx5\n$ grep -r . /sys/class/infiniband/
/sys/class/infiniband/mlx5_0/ports/1/state:1: DOWN\n`);
  expect(read.files).toEqual([
    { name: "nccl.conf", path: "~/.nccl.conf", scope: "user", text: "# a comment\nNCCL_IB_HCA=mlx5\n" },
  ]);
  expect(portsIn(read)).toMatchObject([{ device: "mlx5_0", state: "down" }]);
});

describe("folders", () => {
  test.each([
    ["of host folders", { "all/node1/a.txt": one, "all/node2/a.txt": two }],
    ["of sorted host folders", { "all/node1/ib/a.txt": one, "all/node2/ib/a.txt": two }],
    ["with a file for each host", { "all/node1": one, "all/node2": two }],
    [
      "with several files for each host",
      {
        "all/node1-ibstat.txt": one,
        "all/node2-ibstat.txt": two,
        "all/ibv_devinfo-v_node1": ibvDevinfo(sampleHost(1)),
      },
    ],
  ])("%s", async (_, files) => {
    expect(lids(await readFiles(files, "all"))).toEqual(BOTH);
  });

  test("name an empty file, whose host would otherwise be missed", async () => {
    const { remarks } = await readFiles({ "all/node1/a.txt": one, "all/node2/a.txt": "" }, "all");
    expect(remarks).toEqual([expect.stringMatching(/node2\/a.txt is empty$/)]);
  });

  test("keep settings files as text, by their usual names", async () => {
    const files = {
      "n1/a.txt": one,
      "n1/.openmpi/mca-params.conf": "pml = ucx\r\n",
      "n1/etc/rdma/dat.conf": "x",
      "n1/.mvapich2.conf": "",
    };
    const { hosts } = await readFiles(files, "n1");
    expect(hosts[0].files.map(({ name, scope, text }) => [name, scope, text])).toEqual([
      ["mvapich2.conf", "user", ""],
      ["openmpi-mca-params.conf", "user", "pml = ucx\r\n"],
      ["dat.conf", "system", "x"],
    ]);
  });

  test("give a settings file beside the hosts to those that have none", async () => {
    const files = { "all/n1/a.txt": one, "all/n2/a.txt": two, "all/n2/ucx.conf": "own", "all/ucx.conf": "common" };
    expect((await readFiles(files, "all")).hosts.map((host) => host.files[0].text)).toEqual(["common", "own"]);
  });

  test("survive a link to themselves", async () => {
    const folder = folderOf({ "n1/a.txt": one });
    symlinkSync("..", join(folder, "n1/up"));
    expect(lids(await readSaved([folder]))).toEqual([["n1", 116]]);
  });
});

async function tarOf(members) {
  const tar = pack();
  for (const [name, content] of Object.entries(members)) {
    if (typeof content.link === "string") tar.entry({ name, type: "symlink", linkname: content.link });
    else tar.entry({ name }, content);
  }
  tar.finalize();
  const chunks = [];
  for await (const chunk of tar) chunks.push(chunk);
  return Buffer.concat(chunks);
}

describe("archives", () => {
  const hosts = { "./node1/a.txt": one, "./node2/a.txt": two, "./core": Buffer.alloc(300_000) };
  const xz = (check) => (input) => execFileSync("xz", ["-0", `--check=${check}`], { input });

  test.each([
    ["tar", (tar) => tar],
    ["gzip", gzipSync],
    ["xz", xz("crc64")],
    ["xz with SHA-256", xz("sha256")],
  ])("%s is known by its content, and its end is missed", async (_, compress) => {
    const archive = compress(await tarOf(hosts));
    const cluster = await readFiles({ archive }, "archive");
    expect(lids(cluster)).toEqual(BOTH);
    expect(cluster.remarks).toEqual([expect.stringMatching(/archive:core is neither UTF-8 text/)]);
    await expect(readFiles({ cut: archive.subarray(0, archive.length * 0.7) }, "cut")).rejects.toThrow(
      /^cannot read .*cut: /,
    );
  });

  test("a tar that is cut between two members is refused", async () => {
    const cut = (await tarOf({ "node1/a.txt": one })).subarray(0, -1024);
    await expect(readFiles({ cut }, "cut")).rejects.toThrow("damaged or cut short");
  });

  test("hosts are in order, and a link that cannot be followed is named", async () => {
    const archive = await tarOf({ "node2/a.txt": two, "node1/a.txt": one, "node1/ucx.conf": { link: "../ucx.conf" } });
    const cluster = await readFiles({ archive }, "archive");
    expect(lids(cluster)).toEqual(BOTH);
    expect(cluster.remarks).toEqual([expect.stringMatching(/node1\/ucx.conf is a link, and was not read$/)]);
  });

  test("a sosreport inside another archive", async () => {
    const device = "devices/pci0000:3a/0000:3a:00.0/0000:3b:00.0/infiniband/mlx5_0";
    const report = Object.entries({
      "sys/class/infiniband/mlx5_0": { link: `../../${device}` },
      [`sys/${device}/ports/1/counters/symbol_error`]: "7\n",
      "sos_commands/infiniband/ibstat": one,
      "sos_commands/host/hostname": "node1.site\n",
      "sos_commands/kernel/uname_-a": "Linux node1 5.14.0-1.el9.x86_64 #1 SMP\n",
      "sos_commands/networking/ip_route_show_table_all": "10.0.0.0/24 dev eth0 table 9 scope link\n",
      "etc/nccl.conf": "NCCL_DEBUG=WARN\n",
      "var/log/messages": two,
    }).map(([path, content]) => [`sosreport-node1-2026-01-02-abcdefg/${path}`, content]);
    const outer = await tarOf({ "a.tar.gz": gzipSync(await tarOf(Object.fromEntries(report))) });
    const cluster = await readFiles({ "case.tar": outer }, "case.tar");
    expect(cluster.hosts).toMatchObject([
      {
        name: "node1",
        hostname: "node1.site",
        kernel: "5.14.0-1.el9.x86_64",
        routes: [{ table: "9" }],
        files: [{ path: "/etc/nccl.conf" }],
      },
    ]);
    expect(portsIn(cluster.hosts[0])[0]).toMatchObject({ lid: 116, counters: { symbol_error: "7" } });
  });
});

describe("limits", () => {
  test("a member's declared size is refused before it is read", async () => {
    const header = (await tarOf({ big: "" })).subarray(0, 512);
    header.write((5 * 2 ** 30).toString(8).padStart(11, "0"), 124);
    header.fill(" ", 148, 156);
    header.write(
      `${header
        .reduce((sum, byte) => sum + byte)
        .toString(8)
        .padStart(6, "0")}\0`,
      148,
    );
    await expect(readFiles({ "a.tar": header }, "a.tar")).rejects.toThrow("4 GiB unpacked from one archive");
  });

  test.each(
    [
      ["x".repeat(17 * 2 ** 20), "16 MiB of output from one host"],
      [`${"x".repeat(999)}\n`.repeat(17_000), "16 MiB of output from one host"],
      [`${banner("node[1-999999999]")}${ibdev2netdev(sampleHost())}`, "50,000 hosts"],
    ].map(([text, limit]) => [limit, text]),
  )("%s", async (limit, text) => {
    await expect(readFiles({ "a.gz": gzipSync(text, { level: 1 }) }, "a.gz")).rejects.toThrow(limit);
  });
});

describe("snapshots", () => {
  const frozen = readFileSync(new URL("fixtures/snapshot-v1.json", import.meta.url), "utf8");

  test("version 1 stays readable, with every field", async () => {
    expect(await readFiles({ "a.json": `\ufeff${frozen}` }, "a.json")).toEqual(JSON.parse(frozen));
  });

  test("fields of a later release are let through", async () => {
    const folder = folderOf({ "a.json": frozen.replace('"cpus"', '"later": 1, "cpus"') });
    expect((await readSaved([join(folder, "a.json")])).hosts[0].later).toBe(1);
  });

  test("later input adds to a host of a snapshot", async () => {
    const { hosts } = await readFiles({ "a.json": frozen, "gpu1.txt": "$ ulimit -n\n99\n" }, "a.json", "gpu1.txt");
    const { deviceOrderGuessed, ...saved } = JSON.parse(frozen).hosts[0];
    expect(hosts[0]).toMatchObject({
      ...saved,
      limits: { ...saved.limits, openFiles: 99 },
      remarks: expect.any(Array),
    });
  });

  test.each(
    [
      [
        frozen.replace('"schemaVersion": 1', '"schemaVersion": 2'),
        "has schemaVersion 2, and this wireup reads 1; upgrade",
      ],
      [frozen.slice(0, 900), "damaged snapshot: it is cut short"],
      [frozen.replace('"active"', '"fine"'), "damaged at hosts[0].devices[0].ports[0].state"],
      ['{"schemaVersion": 1, "command": "check"}', "is a report of wireup check, but no snapshot"],
    ].map((pair) => pair.toReversed()),
  )("%s", async (message, text) => {
    await expect(readFiles({ "a.json": text }, "a.json")).rejects.toThrow(message);
  });
});

test("the command reads standard input, and says what to run when nothing is usable", () => {
  expect(lids(wireup(["survey", "--from", "-", "--json"], { input: one }).json())).toEqual([["stdin", 116]]);
  const path = join(folderOf({}), "mail.txt");
  writeFileSync(path, "It hangs.\n");
  expect(wireup(["survey", "--from", path])).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/^wireup: nothing usable .*ibv_devinfo -v.*\n$/),
  });
  expect(wireup(["survey", "--from", `${path}2`]).stderr).toBe(
    `wireup: cannot read ${path}2: no such file or directory\n`,
  );
});
