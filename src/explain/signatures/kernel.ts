import type { Library } from "../signature.js";

/** The kernel's log, which reports often quote beside the job's. */
export const kernel: Library = {
  name: "kernel",
  faults: [
    {
      likely: ["resource-exhausted", "memlock-limit"],
      means: "The EFA device has no more of a resource.",
      says: ["Failed to process command*err -12"],
    },
    {
      likely: ["not-fabric"],
      means: "A GPU failed.",
      says: ["GPU has fallen off the bus"],
    },
    {
      likely: ["gpudirect-unavailable", "version-mismatch"],
      means: "The peer-memory module does not load.",
      says: ["could not insert 'nvidia_peermem'", "could not insert 'nv_peer_mem'"],
    },
    {
      likely: ["version-mismatch", "no-rdma-device"],
      means: "An RDMA module was built for another kernel or verbs stack.",
      says: ["disagrees about version of symbol ib_", "disagrees about version of symbol rdma_", "Unknown symbol ib_"],
    },
    {
      possible: ["gpudirect-unavailable", "version-mismatch", "not-fabric"],
      means: "The IOMMU blocked a device's access to memory.",
      says: ["DMAR: [DMA *fault addr", "AMD-Vi: Event logged [IO_PAGE_FAULT"],
    },
  ],
  warnings: [
    {
      likely: ["link-degraded", "port-down"],
      means: "The adapter's cable, module or slot is at fault.",
      says: ["Detected insufficient power on the PCIe slot", "Port module event[error]"],
    },
  ],
  notices: [
    {
      possible: ["no-subnet-manager", "pkey-mismatch", "mtu-mismatch"],
      means: "IPoIB could not join its broadcast group.",
      says: ["multicast join failed for"],
    },
  ],
};
