/** The name that does an old or imagined one's job. Edit distance would get these wrong. */
export interface Successor {
  name: string;
  /** The value means the same under the new name, so that a plan may move it over. */
  sameValue?: boolean;
}

export const SUCCESSORS: ReadonlyMap<string, Successor> = new Map([
  ["MV2_USE_RDMAOE", { name: "MV2_USE_RoCE", sameValue: true }],
  ["MV2_IB_HCA", { name: "MV2_IBA_HCA", sameValue: true }],
  ["MV2_NET_DEVICES", { name: "MV2_IBA_HCA" }],
  ["MVP_IBA_HCA", { name: "UCX_NET_DEVICES or FI_VERBS_DEVICE_NAME" }],
  ["NCCL_IB_CUDA_SUPPORT", { name: "NCCL_NET_GDR_LEVEL" }],
  ["NCCL_IB_GDR_LEVEL", { name: "NCCL_NET_GDR_LEVEL", sameValue: true }],
  ["NCCL_NET_DEVICES", { name: "NCCL_IB_HCA" }],
  ["NCCL_IB_DEVICE", { name: "NCCL_IB_HCA" }],
  ["NCCL_IB_DEVICES", { name: "NCCL_IB_HCA" }],
  ["NCCL_IB_IFNAME", { name: "NCCL_IB_HCA" }],
  ["NCCL_IB_TRAFFIC_CLASS", { name: "NCCL_IB_TC", sameValue: true }],
  ["NCCL_SOCKET_IFACE", { name: "NCCL_SOCKET_IFNAME", sameValue: true }],
  ["NCCL_SOCKET_INTERFACE", { name: "NCCL_SOCKET_IFNAME", sameValue: true }],
  ["UCX_IB_HCA", { name: "UCX_NET_DEVICES" }],
  ["UCX_IB_DEVICES", { name: "UCX_NET_DEVICES" }],
  ["UCX_SOCKET_IFNAME", { name: "UCX_NET_DEVICES" }],
  ["UCX_IB_TC", { name: "UCX_IB_TRAFFIC_CLASS", sameValue: true }],
  ["I_MPI_DEVICE", { name: "I_MPI_FABRICS" }],
  ["I_MPI_DAPL_PROVIDER", { name: "FI_PROVIDER" }],
  ["I_MPI_DAPL_PROVIDER_LIST", { name: "FI_PROVIDER" }],
  ["OMPI_MCA_btl_openib_if_include", { name: "UCX_NET_DEVICES" }],
]);
