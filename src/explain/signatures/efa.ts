import type { Library } from "../signature.js";

/** libfabric's provider for the Elastic Fabric Adapter. The texts are those of `efa_strerror` and `efa_show_help`. */
export const efa: Library = {
  name: "libfabric",
  debug: "FI_LOG_LEVEL=info",
  faults: [
    {
      possible: ["bootstrap-interface", "subnet-mismatch", "not-fabric"],
      means: "An EFA peer never answered: a security group blocks the traffic, or it is in another subnet.",
      blamesPeer: true,
      fix: "Put the hosts in one subnet, with a security group that allows all traffic to and from itself.",
      says: ["Unreachable remote", "security group on either this instance"],
    },
    {
      possible: ["not-fabric", "bootstrap-interface", "subnet-mismatch", "link-degraded"],
      means: "An EFA peer does not answer: it died, or its traffic is blocked.",
      blamesPeer: true,
      says: ["Unresponsive receiver", "Unresponsive remote"],
    },
    {
      possible: ["version-mismatch", "mixed-adapters"],
      means: "An EFA peer speaks another version of the protocol, or lacks a feature.",
      says: [
        "Invalid packet type",
        "Unknown packet type encountered",
        "Deprecated packet type",
        "Remote feature mismatch",
      ],
    },
    {
      possible: ["not-fabric", "gpudirect-unavailable", "version-mismatch"],
      means: "The EFA device refused access to a buffer.",
      says: ["Local memory registration is invalid", "Remote memory registration is invalid"],
    },
    {
      likely: ["unknown-variable", "transport-unavailable"],
      means: "The EFA provider cannot use huge pages in a program that may fork.",
      fix: "Set FI_EFA_USE_HUGE_PAGE=0, and unset RDMAV_HUGEPAGES_SAFE.",
      says: ["FI_EFA_USE_HUGE_PAGE has been set to", "fork support and huge pages is not supported"],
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
      possible: ["resource-exhausted", "transport-unavailable", "version-mismatch"],
      means: "The EFA provider gave up.",
      vague: true,
      says: ["EFA provider has encountered an internal error"],
    },
  ],
  fallout: ["Bad queue pair (QP) number", "Flushed during queue pair destroy"],
};
