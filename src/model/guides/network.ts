import type { Guide } from "./guide.js";

/** Faults between ports. */
export const NETWORK_GUIDES = {
  "no-subnet-manager": {
    effect: "The port never becomes ACTIVE, so libraries pass over it. The job falls back to TCP or aborts.",
    reasons: [
      "The fabric has only unmanaged switches, or two hosts are cabled back to back, and no host runs `opensm`.",
      "The subnet manager died, or runs only on another rail. Each separate fabric needs its own.",
    ],
    confirm:
      "`ibstat` shows the state `Initializing` with the physical state `LinkUp`, and this command, run as root, gets no answer.",
    reported:
      "`check` reports it in place of `port-down` when an InfiniBand port that the job would miss is in INIT or ARMED.",
    lookAlike:
      "RoCE and iWARP ports have no subnet manager and no LID. A host need not run `opensm` if a switch or another host does.",
  },
  "link-layer-mismatch": {
    effect:
      "Connecting an InfiniBand port to an Ethernet port fails or times out. MVAPICH2 before 2.3.5 aborts on an Ethernet port unless RoCE mode is on.",
    reasons: [
      "An Ethernet adapter comes first in device order on some hosts, and the library takes the first.",
      "NCCL takes every active port, storage and management adapters too, unless `NCCL_IB_HCA` says otherwise.",
      "A port that can do both was left in the other mode after a card was replaced.",
    ],
    confirm:
      "Compare the link layer of the device that the job takes on each host. `wireup check --verbose` shows which that is.",
    reported:
      "`check` reports it when the library would pair ports of unlike link layers or reject the one that it takes, and warns when NCCL takes both kinds.",
    lookAlike: "A host with both InfiniBand and Ethernet adapters, where the job takes only one kind.",
  },
  "subnet-mismatch": {
    effect:
      "The job starts, hangs when the hosts first talk, and aborts with a timeout or `IBV_WC_RETRY_EXC_ERR`. The host that complains is often not the one at fault.",
    reasons: [
      "Two cables, or two addresses, are crossed on one host, so one device name means different networks.",
      "Adapters are numbered in another order on some hosts.",
      "The library sends from one rail to another, but the rails are separate fabrics.",
      "A switch port is in the wrong VLAN, or a route is missing.",
    ],
    confirm:
      "The probe sends traffic over each rail, and names the port, pair or rail that passes none. Give it the launch command after `--` to test the job's own ports.",
    reported:
      "`check` gives an error when the facts show that ports which the library pairs cannot meet, and a warning when they only suggest it or the job would go on over TCP. It also warns when a job takes ports that the site file reserves under `leaveAlone`. `probe` reports a path that passes nothing.",
    lookAlike:
      "Routed RoCE, where every port has a subnet of its own and routes join them. Separate rails are also fine if the library keeps traffic on its rail.",
  },
  "gid-mismatch": {
    effect:
      "Connecting a queue pair fails at once in `ibv_modify_qp`, or packets never arrive and the connection times out.",
    reasons: [
      "The job pins an index, as in `NCCL_IB_GID_INDEX=3`, and an extra address or a restarted interface has shifted one host's table.",
      "A port has no IPv4 address, so it has only link-local GIDs.",
      "The index means RoCE v1 or a link-local address, which cannot cross a router.",
      "In a pod, the index belongs to an interface in another network namespace.",
    ],
    confirm: "Compare what the index holds on each host. It should be the same RoCE version and address family on all.",
    reported:
      "`check` reports a GID that is empty, foreign, unroutable on a routed rail, or of another kind than its peers'. `probe` reports one that it cannot use.",
    lookAlike:
      "Tables that differ between hosts do no harm while the library finds the right entry on each. A RoCE index that the library ignores on InfiniBand gives only a note.",
  },
  "mtu-mismatch": {
    effect:
      "Small messages pass, so the job starts, and then hangs at its first large one. A library that settles on the smaller MTU only loses bandwidth.",
    reasons: [
      "One host's interface came up with an MTU of 1500, which gives RoCE 1024 where its peers have 4096.",
      "A switch port on the path lacks jumbo frames.",
      "A setting demands a larger MTU than a port has.",
    ],
    confirm:
      "Compare `active_mtu` along the rail. Hosts cannot see a switch's MTU; `wireup probe` finds that by sending full-size packets.",
    reported:
      "`check` gives an error if the library is known not to negotiate, and otherwise a warning on Ethernet. `probe` reports a path that drops full-size packets.",
    lookAlike:
      "Different rails may have different MTUs. Unlike MTUs on InfiniBand give only a note, unless the library is known not to negotiate.",
  },
  "pkey-mismatch": {
    effect: "The adapters drop each other's packets, and connections time out, although every port is ACTIVE.",
    reasons: [
      "A new or replaced adapter's GUID is not in the subnet manager's `partitions.conf`.",
      "Both ends are only limited members of the partition.",
      "The job names a P_Key, or a P_Key index, that means something else on some hosts.",
    ],
    confirm:
      "Two ports need keys with the same low 15 bits, and at least one of them needs the top bit, `0x8000`, which is full membership.",
    reported:
      "`check` reports it when the P_Key tables of InfiniBand ports on one rail allow no such pair, or lack the key that the job names.",
    lookAlike:
      "Tables that differ but share a usable partition. Where wireup does not know which key the library takes, any shared one passes.",
  },
  "arp-flux": {
    effect:
      "Any port may answer for another's address, so connections reach the wrong port and time out, now and then.",
    reasons: [
      "All rails were given addresses from one subnet, and Linux by default answers ARP for every address on every interface.",
      "Strict `rp_filter` drops replies, because no routing rule ties each address to its interface.",
    ],
    confirm:
      "Look for two RDMA interfaces in one subnet while `arp_ignore` is 0. On a peer, `ip neigh` then shows one MAC address for both.",
    reported:
      "`check` warns when a host would use several such ports, for RoCE or RDMA CM. If the input does not show the ARP settings, it gives a note.",
    lookAlike:
      "Ports in one subnet that have the ARP and routing settings for it, or are under a VRF or bond. InfiniBand traffic that is addressed by LID does not use ARP.",
  },
  "rdma-cm-no-address": {
    effect: "Address resolution fails at the first connection, or the library passes over the port and takes TCP.",
    reasons: [
      "`ib_ipoib` is not loaded, or the IPoIB interface has no address.",
      "A RoCE or iWARP interface was left without an address.",
    ],
    confirm:
      "Find the port's interface with the first command, and its address with the second. An InfiniBand port's interface is its IPoIB one, such as `ib0`.",
    reported: "`check` reports it only for libraries that connect through RDMA CM, such as libfabric's verbs provider.",
    lookAlike: "InfiniBand ports with no IP address, under a library that connects by LID, as UCX and NCCL do.",
  },
} satisfies Record<string, Guide>;
