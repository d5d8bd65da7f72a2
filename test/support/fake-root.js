// Lays out /sys, /proc and /dev as the kernel does, for the collector to read.
import { mkdirSync, realpathSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";

const EMPTY_GID = "0000:0000:0000:0000:0000:0000:0000:0000";
const hex = (value, digits) => value.toString(16).padStart(digits, "0");

/** Writes `{path: content}` below a folder. Content that starts with `#!` is executable. */
export function writeFiles(folder, files) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content, { mode: /^(#!|.ELF)/.test(String(content)) ? 0o755 : 0o644 });
  }
}

function attributes(root, folder, values) {
  writeFiles(join(root, folder), Object.fromEntries(Object.entries(values).map(([name, text]) => [name, `${text}\n`])));
}

export function link(root, path, target) {
  mkdirSync(join(root, target), { recursive: true });
  mkdirSync(dirname(join(root, path)), { recursive: true });
  symlinkSync(relative(realpathSync(dirname(join(root, path))), realpathSync(join(root, target))), join(root, path));
}

/** The folder of a function on port `port` of the PCIe switch below root complex number `complex`. */
function pciFunction(root, complex, port, values) {
  const bus = (offset) => `0000:${hex(complex * 16 + offset, 2)}`;
  const address = `${bus(3 + port)}:00.0`;
  const folder = `sys/devices/pci${bus(0)}/${bus(0)}:01.0/${bus(1)}:00.0/${bus(2)}:0${port}.0/${address}`;
  const speed = "16.0 GT/s PCIe";
  const pcie = { current_link_speed: speed, max_link_speed: speed, current_link_width: 16, max_link_width: 16 };
  attributes(root, folder, { numa_node: complex >> 2, ...pcie, ...values });
  return { folder, address };
}

export function addInterface(root, name, index, values = {}, place = "sys/devices/virtual") {
  const defaults = { ifindex: index, iflink: index, type: 1, flags: "0x1003", operstate: "up", mtu: 9000, dev_port: 0 };
  attributes(root, `${place}/net/${name}`, { ...defaults, address: `02:00:5e:00:00:${hex(index, 2)}`, ...values });
  attributes(root, `proc/sys/net/ipv4/conf/${name}`, { arp_ignore: 0, arp_announce: 0, arp_filter: 0, rp_filter: 2 });
  link(root, `sys/class/net/${name}`, `${place}/net/${name}`);
}

export function addGpu(root, complex) {
  const { folder, address } = pciFunction(root, complex, 1, { vendor: "0x10de" });
  link(root, `sys/bus/pci/drivers/nvidia/${address}`, folder);
}

/** mlx5_`slot` on eth`slot + 1`, with the address 10.`slot + 1`.0.`id` at GID 2 and 3. */
function addRoceAdapter(root, id, slot, tableSize) {
  const [name, netdev] = [`mlx5_${slot}`, `eth${slot + 1}`];
  const { folder } = pciFunction(root, slot, 0, { vendor: "0x15b3" });
  const device = `${folder}/infiniband/${name}`;
  const guid = `0200:5eff:fe${hex(slot, 2)}:${hex(id, 4)}`;
  const ipv4 = `0000:0000:0000:0000:0000:ffff:0a${hex(slot + 1, 2)}:${hex(id, 4)}`;
  const used = [`fe80:0000:0000:0000:${guid}`, ipv4].flatMap((gid) => [gid, gid]);
  const port = { state: "4: ACTIVE", phys_state: "5: LinkUp", link_layer: "Ethernet", rate: "200 Gb/sec (4X HDR)" };
  Object.assign(port, { lid: "0x0", sm_lid: "0x0", "pkeys/0": "0xffff", "hw_counters/out_of_sequence": 7 });
  Object.assign(port, { "counters/link_downed": 1, "counters/symbol_error": 0, "counters/port_rcv_data": 99 });
  for (let index = 0; index < tableSize; index++) port[`gids/${index}`] = used[index] ?? EMPTY_GID;
  for (const index of used.keys()) {
    port[`gid_attrs/types/${index}`] = index % 2 ? "RoCE v2" : "IB/RoCE v1";
    port[`gid_attrs/ndevs/${index}`] = netdev;
  }
  attributes(root, device, { node_type: "1: CA", node_guid: guid, fw_ver: "22.39.1002", board_id: "MT_0000000359" });
  attributes(root, `${device}/ports/1`, port);
  attributes(root, `sys/class/infiniband_verbs/uverbs${slot}`, { ibdev: name });
  writeFiles(root, { [`dev/infiniband/uverbs${slot}`]: "" });
  link(root, `sys/class/infiniband/${name}`, device);
  link(root, `${device}/device`, folder);
  link(root, `${folder}/driver`, "sys/bus/pci/drivers/mlx5_core");
  addInterface(root, netdev, slot + 2, {}, folder);
}

/** The root of host number `id`. */
export function writeRoceHost(root, id, { adapters = 2, tableSize = 16 } = {}) {
  const slots = Array.from({ length: adapters }, (_, slot) => slot);
  for (const slot of slots) addRoceAdapter(root, id, slot, tableSize);
  addInterface(root, "lo", 1, { type: 772, flags: "0x9", operstate: "unknown", mtu: 65536 });
  attributes(root, "proc/sys/net/ipv4/conf/all", { arp_ignore: 1, arp_announce: 0, arp_filter: 0, rp_filter: 0 });
  attributes(root, "", {
    "proc/sys/kernel/hostname": `node${id}`,
    "proc/sys/kernel/osrelease": "6.8.0",
    "proc/self/limits": "Max open files  1024  4096  files\nMax locked memory  65536  unlimited  bytes",
    "proc/net/dev": ["Inter-| Receive", "    lo: 0 0", ...slots.map((slot) => `  eth${slot + 1}: 0 0`)].join("\n"),
    "sys/devices/system/cpu/online": "0-15,32-47",
    "dev/infiniband/rdma_cm": "",
  });
}
