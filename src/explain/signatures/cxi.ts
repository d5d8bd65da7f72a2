import type { Library } from "../signature.js";

/** libfabric's provider for Slingshot. */
export const cxi: Library = {
  name: "libfabric",
  debug: "FI_LOG_LEVEL=info",
  faults: [
    {
      likely: ["resource-exhausted"],
      means: "The Slingshot adapter has no more of a resource.",
      says: [
        "cxil_map: write error",
        "LE resources not recovered during flow control",
        "Cassini Event Queue overflow detected",
      ],
    },
    {
      possible: ["device-permission", "launcher-failure", "transport-unavailable"],
      means: "The job has no Slingshot service or VNI, which its launcher must provide.",
      fix: "Launch with srun, and add --network=single_node_vni for a job on one host.",
      says: [
        "cxip_gen_auth_key failed",
        "Failed to find valid default rgroup and vni",
        "No valid VNIs for",
        "VNI not found in SLINGSHOT_VNIS",
        "Failed to find*in SLINGSHOT_DEVICES",
        "Failed to find service ID in SLINGSHOT_SVC_IDS",
        "VNI_NOT_FOUND",
      ],
    },
  ],
  warnings: [
    {
      possible: ["no-rdma-device", "device-permission"],
      means: "The provider found no Slingshot device that it can open.",
      says: ["Failed to open CXI Device"],
    },
  ],
};
