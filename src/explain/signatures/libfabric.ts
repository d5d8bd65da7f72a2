import type { Library } from "../signature.js";
import { failed } from "./call-phrases.js";

export const libfabric: Library = {
  name: "libfabric",
  debug: "FI_LOG_LEVEL=info",
  fixes: { "transport-unavailable": "Unset FI_PROVIDER, or name a provider that `fi_info` lists on every host." },
  calls: {
    fi_getinfo: ["fi_getinfo(): ", "fi_getinfo: -", "fi_getinfo No ", "fi_getinfo*failed", "fi_getinfo() returned"],
    ibv_reg_mr: [
      ...failed("fi_mr_reg"),
      "Unable to register memory",
      "Failure to post internal receive buffers",
      "Failed to post receive buffers",
      "Failed to register memory",
    ],
    ibv_create_cq: ["Unable to create verbs CQ", "Unable to create extended CQ"],
  },
  faults: [
    {
      likely: ["pkey-mismatch"],
      means: "The verbs provider cannot read the partition table.",
      says: ["Unable to query P_Key"],
    },

    {
      likely: ["resource-exhausted", "transport-unavailable"],
      means: "The process asked for more contexts than PSM2 allows it.",
      fix: "Set PSM2_MULTI_EP=1.",
      says: ["number of Tx/Rx contexts exceeds limit"],
    },

    {
      likely: ["resource-exhausted"],
      means: "The Slingshot adapter has no more of a resource.",
      says: ["cxil_map: write error", "LE resources not recovered during flow control"],
    },
    {
      likely: ["memlock-limit", "resource-exhausted"],
      means: "libfabric could not pin memory for its buffers.",
      says: [
        "Libfabric error: (-12)",
        "fi_enable*Cannot allocate memory",
        "fi_endpoint*Cannot allocate memory",
        "fi_cq_open*Cannot allocate memory",
        "fi_domain*Cannot allocate memory",
      ],
    },
    {
      possible: ["subnet-mismatch", "bootstrap-interface", "not-fabric", "link-degraded"],
      means: "An EFA peer does not answer: its security group blocks the traffic, it is in another subnet, or it died.",
      says: ["Unresponsive receiver", "Unreachable remote"],
      blamesPeer: true,
    },
    {
      likely: ["version-mismatch"],
      means: "The program was built for another libfabric than the one it loaded.",
      says: ["version `FABRIC_*not found", "version FABRIC_*not defined"],
    },
    {
      likely: ["not-fabric", "transport-unavailable"],
      means: "The program forked, which the EFA provider forbids unless told to expect it.",
      fix: "Set FI_EFA_FORK_SAFE=1.",
      says: ["libfabric EFA provider is operating in a condition"],
    },
    {
      likely: ["gpudirect-unavailable", "transport-unavailable"],
      means: "The EFA device does not offer the RDMA that was demanded.",
      says: ["FI_EFA_USE_DEVICE_RDMA=1*but"],
    },
  ],
  symptoms: [
    {
      possible: ["device-missing", "rdma-cm-no-address", "subnet-mismatch"],
      means: "The address leads to another device than the one that was named.",
      says: ["Invalid info->domain_attr->name", "passive endpoint domain: *does not match"],
    },

    {
      possible: ["transport-unavailable", "resource-exhausted", "no-rdma-device"],
      means: "libfabric could not open the device or an endpoint.",
      says: [
        "fi_domain(): ",
        "fi_endpoint(): ",
        "fi_enable(): ",
        "fi_fabric(): ",
        "fi_domain*failed",
        "fi_endpoint*failed",
        "fi_enable*failed",
        "EFA provider has encountered an internal error",
      ],
    },
    {
      possible: ["rdma-cm-no-address", "subnet-mismatch", "bootstrap-interface"],
      means: "libfabric could not use or reach an address.",
      says: [
        "fi_connect(): ",
        "fi_av_insert(): ",
        "fi_av_insert: number of addresses inserted",
        "fi_listen(): ",
        "fi_eq_sread(): ",
        "fi_eq_sread*Connection refused",
        "fi_eq_readerr*Connection refused",
        "fi_av_insert*failed",
        "CM error event",
        "Non-application generated CM Reject",
        "Handling of the addresses fails",
      ],
    },
  ],
  notices: [
    {
      likely: ["unknown-variable"],
      means: "A setting of the verbs provider has a value that it does not accept.",
      says: ["<warn> Invalid value of "],
    },
    {
      possible: ["rdma-cm-no-address"],
      means: "The verbs provider passes over an address that leads to no RDMA port.",
      says: [
        "<info> rdma_create_ep: ",
        "<info> rdma_resolve_addr: ",
        "<info> rdma_bind_addr: ",
        "<info> rdma_getaddrinfo: ",
        "Handling of the socket address fails",
      ],
    },
    {
      possible: ["port-down"],
      means: "The verbs provider passes over a device with no ACTIVE port.",
      says: ["there are no active ports"],
    },
  ],
  harmless: [
    {
      says: ["fi_getinfo: provider*returned", "fi_getinfo*<info>", "fi_getinfo*<debug>"],
      because: "libfabric asks every provider, and most decline.",
    },
  ],
  errors: [
    "fi_*(): *, ret=-",
    "Libfabric error:",
    "Error returned from fi_cq_readerr",
    "fi_cq_readerr: ",
    "[error] util/pingpong.c",
    "The Open MPI OFI MTL is aborting",
  ],
  clues: [{ says: ["Unknown domain name"], favours: ["device-missing"] }],
};
