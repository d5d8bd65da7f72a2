// What a scenario does to the hosts. Every fault is undone when its test ends.
import { fault, lowMemlock, portDown, renameDevice, replaceFile, swapNames } from "../tests/support/faults.js";

const BOTH = ["node1", "node2"];
const onBoth = (change) => () => Promise.all(BOTH.map(change));
const close = (host, nodes) => fault(host, `chmod 600 ${nodes}`, `chmod 666 ${nodes}`);
const ucxConf = (host, line) => fault(host, `echo ${line} >>/etc/ucx/ucx.conf`, "sed -i '$d' /etc/ucx/ucx.conf");
const readdress = (add) =>
  fault("node2", `ip -4 addr flush dev eth1${add}`, "ip -4 addr flush dev eth1 && ip addr add 10.1.0.2/24 dev eth1");

export const STATES = {
  sound: () => {},
  "rail 1 down on one host": () => portDown("node2", 1),
  "rail 2 down on one host": () => portDown("node2", 2),
  "rail 1 down everywhere": onBoth((host) => portDown(host, 1)),
  "rail 2 down everywhere": onBoth((host) => portDown(host, 2)),
  "both rails down on one host": () => Promise.all([portDown("node2", 1), portDown("node2", 2)]),
  "rxe0 renamed on one host": () => renameDevice("node2", "rxe0", "rocep1"),
  "names swapped on one host": () => swapNames("node2"),
  // Made at boot, by LAB_SWAPPED: the order of the devices changes along with their names.
  "cables swapped on one host": () => {},
  "rail 1 without IPv4 on one host": () => readdress(""),
  "rail 1 in another subnet on one host": () => readdress(" && ip addr add 10.9.0.2/24 dev eth1"),
  "MTU 1500 on one host": () => fault("node2", "ip link set eth1 mtu 1500", "ip link set eth1 mtu 4200"),
  "memlock 64 KiB on one host": () => lowMemlock("node2"),
  "devices closed on one host": () => close("node2", "/dev/infiniband/uverbs*"),
  "rdma_cm closed on one host": () => close("node2", "/dev/infiniband/rdma_cm"),
  "ucx.conf names rxe1 on one host": () => ucxConf("node2", "UCX_NET_DEVICES=rxe1:1"),
  "ucx.conf names rxe1 everywhere": onBoth((host) => ucxConf(host, "UCX_NET_DEVICES=rxe1:1")),
  "psm3.conf names rxe1 on one host": () => replaceFile("node2", "/etc/psm3.conf", "PSM3_NIC=rxe1\n"),
};
