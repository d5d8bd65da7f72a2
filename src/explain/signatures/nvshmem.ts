import type { Library } from "../signature.js";

/** It often runs beside NCCL, as under DeepEP. */
export const nvshmem: Library = {
  name: "NVSHMEM",
  debug: "NVSHMEM_DEBUG=INFO",
  onGpus: true,
  calls: { ibv_modify_qp: ["mlx5dv_devx_obj_modify for INIT2RTR_QP"] },
  completions: ["ibv_poll_cq failed, status: {status}"],
  faults: [
    {
      possible: ["port-down", "no-rdma-device", "device-missing"],
      means: "NVSHMEM found no port that it can use.",
      says: ["no active IB device*found, exiting", "No NICs were assigned to our PE"],
    },
    {
      possible: ["device-permission", "unsupported-adapter", "resource-exhausted"],
      means: "The adapter gave NVSHMEM no doorbell page.",
      says: ["cannot allocate mlx5dv_devx_uar"],
    },
  ],
  warnings: [
    {
      likely: ["gpudirect-unavailable"],
      means: "NVSHMEM found no peer-memory driver.",
      says: ["neither nv_peer_mem, or nvidia_peermem detected"],
    },
  ],
  symptoms: [
    {
      possible: ["gpudirect-unavailable", "unsupported-adapter", "transport-unavailable"],
      means: "NVSHMEM cannot let the GPUs drive the adapters (IBGDA).",
      says: ["init failed for transport: IBGDA"],
    },
  ],
  fallout: ["connect EPS failed"],
  clues: [{ says: ["is not enumerated as an mlx5 device"], favours: ["unsupported-adapter"] }],
};
