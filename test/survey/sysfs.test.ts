import { expect, test } from "vitest";
import { isSysfsPath, readSysfs } from "../../src/survey/sysfs/index.js";

const read = (files, links = {}) =>
  readSysfs({ files: new Map(Object.entries(files)), links: new Map(Object.entries(links)) });
const under = (folder, files) => Object.fromEntries(Object.entries(files).map(([path, text]) => [folder + path, text]));

const GID = "fe80:0000:0000:0000:0200:5eff:fe00:0001";
const EMPTY = "fe80:0000:0000:0000:0000:0000:0000:0000";
const INFINIBAND = under("ports/1/", {
  state: "4: ACTIVE\n",
  link_layer: "InfiniBand\n",
  rate: "56 Gb/sec (4X FDR)\n",
  lid: "0x1a\n",
  sm_lid: "0x1\n",
  "gids/0": GID,
  "gids/1": EMPTY,
  "pkeys/0": "0xffff",
  "pkeys/1": "0x8000",
  "pkeys/2": "0x0012",
  "counters/symbol_error": "N/A (no PMA)",
});

test("reads an InfiniBand port, and finds its IPoIB interface and not the child", () => {
  const ipoib = { type: "32", iflink: "4", address: "80:00:00:48:fe:80:00:00:00:00:00:00:02:00:5e:ff:fe:00:00:01" };
  const { devices, interfaces } = read({
    ...under("/sys/class/infiniband/mlx4_0/", INFINIBAND),
    ...under("sys/class/net/ib0.8012/", { ...ipoib, ifindex: "5" }),
    ...under("sys/class/net/ib0/", { ...ipoib, ifindex: "4" }),
  });
  expect(devices[0].ports).toEqual([
    {
      number: 1,
      state: "active",
      linkLayer: "infiniband",
      netdev: "ib0",
      gids: [{ index: 0, gid: GID, type: "ib" }],
      gidsComplete: true,
      rateGbps: 56,
      lanes: 4,
      lid: 26,
      smLid: 1,
      guid: "02005efffe000001",
      pkeys: [
        { index: 0, key: 0xffff },
        { index: 2, key: 0x12 },
      ],
    },
  ]);
  expect(interfaces[1]).toMatchObject({ kind: "ipoib", parent: "ib0" });
});

test("follows links to files under sys/devices, and survives loops and dangling ones", () => {
  const card = "devices/pci0000:80/0000:80:02.0/0000:82:00.0";
  const { devices } = read(
    { ...under(`sys/${card}/infiniband/qib0/`, INFINIBAND), [`sys/${card}/numa_node`]: "-1" },
    {
      "sys/class/infiniband/qib0": `../../${card}/infiniband/qib0`,
      [`sys/${card}/infiniband/qib0/device`]: "../../../0000:82:00.0",
      "sys/class/infiniband/gone": "../../devices/gone",
      "sys/class/infiniband/loop": "loop",
    },
  );
  expect(devices.map(({ name, pci }) => ({ name, pci }))).toEqual([
    { name: "qib0", pci: { address: "0000:82:00.0", path: ["pci0000:80", "0000:80:02.0"] } },
  ]);
});

test("a part of a tree proves nothing about the rest", () => {
  const files = { state: "1: DOWN", rate: "10 Gb/sec (4X SDR)", "gids/3": GID, link_layer: "Ethernet" };
  expect(read(under("sys/class/infiniband/mlx5_0/ports/1/", files)).devices[0].ports).toEqual([
    { number: 1, state: "down", linkLayer: "ethernet", netdev: null, gids: [{ index: 3, gid: GID, type: "unknown" }] },
  ]);
});

test("guesses the order from uverbs numbers", () => {
  const facts = read({
    ...under("sys/class/infiniband/mlx5_0/", INFINIBAND),
    ...under("sys/class/infiniband/mlx5_1/", INFINIBAND),
    ...under("sys/class/infiniband_verbs/", { "uverbs10/ibdev": "mlx5_0", "uverbs2/ibdev": "mlx5_1" }),
  });
  expect(facts).toMatchObject({ devices: [{ name: "mlx5_1" }, { name: "mlx5_0" }], deviceOrderGuessed: true });
});

test("names the paths that are worth reading from an archive", () => {
  expect(["sys/class/net/ib0/mtu", "sys/devices/system/cpu/online", "etc/passwd"].filter(isSysfsPath)).toEqual([
    "sys/class/net/ib0/mtu",
  ]);
});
