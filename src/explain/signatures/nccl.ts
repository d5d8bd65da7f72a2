import type { Library } from "../signature.js";

/** RCCL prints the same messages. */
export const nccl: Library = {
  name: "NCCL",
  debug: "NCCL_DEBUG=INFO",
  onGpus: true,
  fixes: {
    "gid-mismatch":
      "Unset NCCL_IB_GID_INDEX (NCCL 2.21 and later choose it), or set it to the index of the RoCE v2 address on every host.",
    "subnet-mismatch":
      "List in NCCL_IB_HCA only the ports that reach the other hosts, and set NCCL_CROSS_NIC=0 if the rails are not joined.",
    "link-layer-mismatch": "List ports of one link layer in NCCL_IB_HCA.",
    "bootstrap-interface":
      "Set NCCL_SOCKET_IFNAME to an interface on which all hosts reach each other, and open the firewall between them.",
    "device-missing": "Make NCCL_IB_HCA match the devices of every host.",
    "tcp-fallback":
      "Make the RDMA devices and libibverbs visible to the job, and set NCCL_NET=IB so that it cannot fall back unnoticed.",
  },
  calls: {
    connect: [
      "Connect to {peer}*failed :",
      "Call to connect failed",
      "Call to connect timeout",

      "connect to {peer}*failed with error",
      "connect to {peer}*exceeded error retry count",
      "connect returned*exceeded",
      "PollConnect to {peer}*failed with error",
      "socketPollConnect*Connect to {peer}*returned",
      "socketStartConnect: exceeded",
      "socketPollConnect: exceeded",
      "socketPollConnect poll() returned",
    ],
    bind: ["Call to bind failed", "Call to listen failed", "Socket creation failed"],
    ibv_open_device: ["NET/IB : Unable to open device {device}"],
    ibv_query_device: ["NET/IB : Unable to query device", "NET/IB : Unable to query port"],
    ibv_query_gid: ["failed in ncclIbRoceGetVersionNum"],
    shm_open: [
      "Call to posix_fallocate failed",
      "Call to shm_open failed",
      "failed to extend /dev/shm",
      "Error while creating shared memory segment",
      "Error while attaching to shared memory segment",
      "failed to create shared memory file",
      "failed to open /dev/shm/nccl",
      "Could not map /dev/shm",
    ],
  },
  completions: [
    "Got completion*with error {status}",
    "Got completion*with status={status}",
    "Got completion from peer {peer}*with error {status}",
    "Got completion from peer {peer}*with status={status}",
  ],
  asyncEvents: [
    "Got async event",
    "Got async error event",
    "async fatal event",
    "Got non-fatal async event",
    "NET/IB*GID table changed",
  ],
  faults: [
    {
      possible: ["link-degraded", "port-down", "subnet-mismatch"],
      means: "NCCL gave up on a port while the job ran.",
      says: ["NET/IB: Device*marked as failed", "failed devices out of"],
    },

    {
      likely: ["resource-exhausted", "not-fabric"],
      means: "More requests were in flight than NCCL has room for.",
      says: ["NET/IB : unable to allocate requests", "NET/Socket : unable to allocate"],
    },

    {
      possible: ["tcp-fallback", "version-mismatch", "no-rdma-device", "bootstrap-interface"],
      means: "A peer connected for another transport than this rank's, as when only some hosts have RDMA.",
      says: ["socketFinalizeAccept: wrong type"],
    },

    {
      possible: ["bootstrap-interface", "version-mismatch", "not-fabric"],
      means: "A peer's start-up address is garbage: it found no interface, or runs another NCCL.",
      says: ["is neither AF_INET"],
    },

    {
      possible: ["not-fabric", "version-mismatch"],
      means: "NCCL cannot make sense of the host's PCI topology, as in some virtual machines.",
      says: [
        "NCCL WARN Could not find a path",
        "Failed to find reverse path from",
        "NCCL WARN Attribute*not found",
        "NCCL WARN Could not find NET with id",
        "NCCL WARN XML",
        "NCCL WARN Could not find real path of",
        "NCCL WARN Error : ring*does not",
      ],
    },
    {
      certain: "link-layer-mismatch",
      means: "NCCL tried to join an InfiniBand port and a RoCE port.",
      says: [
        "Attempted to connect incompatible devices",
        "Attempted to merge incompatible devices",
        "device is incompatible with the local",
        "Try selecting NICs of only one link type",
      ],
    },
    {
      likely: ["link-layer-mismatch"],
      means: "The two ends of a connection have different link layers.",
      says: [
        "Can't merge net devices with different link_layer",
        "Can't connect net devices with different link_layer",
      ],
    },
    {
      certain: "bootstrap-interface",
      means: "NCCL found no IP interface that its settings allow.",
      says: [
        "no socket interface found",

        "Net : No interface found",
        "NET/IB : No IP interface found",
        "NET/Socket : no interface found",
        "No usable listening interface found",
        "verify NCCL_OOB_NET_IFNAME",
      ],
    },
    {
      likely: ["bootstrap-interface"],
      means: "The start-up address is not valid, or not in a subnet of this host.",
      says: [
        "No interface found in the same subnet as remote address",
        "Invalid NCCL_COMM_ID",
        "Net : No valid*port pair found",
        "Net : unsupported IP family",
        "error encountered when getting address info",
      ],
    },
    {
      certain: "version-mismatch",
      means: "The ranks run different versions of NCCL.",
      says: ["Mismatched NCCL version"],
    },
    {
      likely: ["version-mismatch", "not-fabric", "tcp-fallback", "bootstrap-interface"],
      means: "Ranks disagree on the size of a start-up message, as different NCCL versions or settings do.",
      says: ["Message truncated : received"],
    },
    {
      likely: ["not-fabric", "version-mismatch"],
      means: "Ranks called a collective with different sizes or settings.",
      says: [
        "message truncated : receiving",
        "collective mismatch error",
        "Mismatched collective detected",
        "posted incorrect receive info",
      ],
    },
    {
      possible: ["port-down", "device-missing", "device-permission"],
      means: "The hosts have different numbers of usable ports.",
      says: ["Detected mixed local Net device counts", "has a different number of devices"],
    },
    {
      likely: ["transport-unavailable", "no-rdma-device", "provider-missing", "device-missing"],
      means: "The network that NCCL_NET demands did not start.",
      says: [
        "Error: network*not found",
        "Failed to initialize any NET plugin",
        "Failed to initialize NET plugin",
        "No transport found for rank",
      ],
    },
    {
      certain: "not-fabric",
      means: "Two ranks use the same GPU.",
      fix: "Give each rank its own GPU: set the device from the local rank, and start no more ranks than a host has GPUs.",
      says: ["Duplicate GPU detected", "Multiple Ranks are using the same GPU"],
    },
    {
      likely: ["not-fabric"],
      means: "The ranks disagree on their numbers, or the program misused NCCL.",
      says: [
        "has already checked in",
        "mismatch in rank count from procs",
        "mismatch in info from procs",
        "Invalid rank requested",
        "Invalid device count requested",
        "NCCL WARN Invalid config",
        "NCCL WARN*is not a valid pointer",
        "NCCL WARN*invalid type",
        "NCCL WARN*invalid reduction",
        "NCCL WARN comm*has already been destroyed",
        "Attempt to use communicator before",
        "NCCL WARN*invalid root",
        "Cuda failure*invalid device ordinal",
      ],
    },
    {
      likely: ["not-fabric"],
      means: "The GPU ran out of memory.",
      fix: "Free GPU memory: NCCL allocates its buffers beside the program's.",
      says: [
        "Cuda failure*out of memory",
        "Failed to CUDA calloc",
        "Failed to CUDA malloc",
        "HIP failure*out of memory",
      ],
    },
    {
      likely: ["version-mismatch", "not-fabric"],
      means: "The GPU driver, the CUDA runtime and this build of NCCL do not fit each other.",
      says: [
        "CUDA driver version is insufficient",
        "CUDA Driver version found is*Minimum requirement",
        "plugin has incompatible version",
        "Driver/library version mismatch",
        "Cuda failure*no kernel image",
        "Cuda failure*invalid device function",
        "Cuda failure*named symbol not found",
        "Cuda failure*unsupported display driver",
        "undefined symbol: nccl",
        "Cuda failure*unsupported toolchain",
      ],
    },
    {
      possible: ["not-fabric", "gpudirect-unavailable", "version-mismatch"],
      means: "A CUDA or HIP call failed inside NCCL.",
      says: [
        "WARN Cuda failure",
        "Test CUDA failure",
        "Test HIP failure",
        "cudaIpcGetMemHandle failed",
        "WARN HIP failure",
        "HIP failure: '",
        "hipIpcGetMemHandle failed",
        "NCCL WARN*nvml*failed",
        "Failed to bind NVLink SHARP",
        "failed to open CUDA IPC handle",
        "Failed to open libnvidia-ml",
      ],
    },
    {
      likely: ["gpudirect-unavailable", "not-fabric"],
      means: "The GPUs cannot reach each other's memory.",
      says: ["peer access is not supported between", "failed to peer with device", "peer mapping resources exhausted"],
    },
    {
      likely: ["gpudirect-unavailable", "memlock-limit"],
      means: "The network plug-in could not register GPU memory.",
      says: ["Unable to register memory (type = 2)", "Peermem is not supported", "cuMemGetHandleForAddressRange*fail"],
    },
  ],
  warnings: [
    {
      likely: ["transport-unavailable", "no-rdma-device", "provider-missing"],
      means: "NCCL's libfabric plug-in found no provider.",
      says: [
        "NET/OFI*initialization failed",
        "NET/OFI Unable to find a protocol that worked",
        "NET/OFI Only EFA provider is supported",
        "NET/OFI No eligible providers",
        "NET/OFI Couldn't find any optimal provider",
        "NET/OFI Could not find any optimal provider",
        "NET/OFI OFI fi_getinfo() call failed",
      ],
    },
    {
      possible: ["bootstrap-interface", "not-fabric", "version-mismatch"],
      means: "Something that is not a rank of this job connected to NCCL's socket.",
      says: ["socketFinalizeAccept: wrong magic"],
    },
  ],
  symptoms: [
    {
      possible: ["bootstrap-interface", "subnet-mismatch", "version-mismatch"],
      means: "The plug-in cannot use a peer's address, as when a security group blocks EFA.",
      says: ["NET/OFI Unable to insert remote address"],
    },
    {
      possible: ["transport-unavailable", "memlock-limit", "version-mismatch", "resource-exhausted"],
      means: "NCCL's libfabric plug-in could not open the device or an endpoint.",
      says: [
        "NET/OFI Couldn't open",
        "NET/OFI Couldn't enable",
        "NET/OFI Couldn't allocate",
        "NET/OFI Creating new endpoint*failed",
        "NET/OFI Disabling shared memory failed",
      ],
    },
    {
      possible: ["bootstrap-interface", "not-fabric", "launcher-failure"],
      means: "NCCL keeps trying a peer's address that does not answer.",
      says: ["connect returned*retrying", "connect to {peer}*returned*retrying", "Connect to {peer}*timed out"],
      blamesPeer: true,
    },
    {
      possible: ["bootstrap-interface", "shm-too-small", "memlock-limit", "gid-mismatch", "not-fabric"],
      vague: true,
      means: "A system call failed inside NCCL, which names it only when NCCL_DEBUG is set.",
      says: ["unhandled system error", "ncclSystemError"],
    },
    {
      possible: ["not-fabric", "version-mismatch", "transport-unavailable"],
      vague: true,
      means: "NCCL reports a CUDA error or a wrong call.",
      says: [
        "ncclUnhandledCudaError",
        "unhandled cuda error",
        "ncclInvalidUsage",
        "ncclInvalidArgument",
        "NCCL error*invalid usage",
      ],
    },
    {
      possible: ["not-fabric", "bootstrap-interface", "link-degraded", "subnet-mismatch"],
      means: "A request of NCCL's libfabric plug-in failed.",
      says: ["NET/OFI Request*completed with error", "NET/OFI Operation*completed with error"],
    },
  ],
  notices: [
    {
      possible: ["tcp-fallback", "no-rdma-device", "device-missing", "port-down", "provider-missing"],
      means: "NCCL found no usable RDMA port, and goes on with TCP.",
      says: ["NET/IB : No device found", "NET/IB: No device found"],
    },
    {
      likely: ["provider-missing", "tcp-fallback"],
      means: "NCCL cannot load libibverbs, so it cannot use RDMA.",
      says: ["Failed to open libibverbs.so", "dlopen*libibverbs.so"],
    },
    {
      likely: ["tcp-fallback"],
      means: "A setting turns NCCL's RDMA transport off.",
      fix: "Unset NCCL_IB_DISABLE, if the hosts have RDMA adapters.",
      says: ["NCCL_IB_DISABLE set by environment to 1"],
    },
    {
      likely: ["gpudirect-unavailable"],
      means: "The adapter cannot reach GPU memory, so data goes through host memory.",
      says: [
        "GPU Direct RDMA Disabled for HCA",

        "nv_peer_mem*not loaded",
        'Missing "iommu=pt" from kernel command line',
      ],
    },
  ],
  fallout: [
    "Connection closed by remote peer {peer}",
    "Call to recv from {peer}*failed",
    "Call to send to {peer}*failed",
    "Call to recv failed",
    "Call to write failed",
    "[Proxy thread error]",
    "Call to ibv_get_async_event failed",
    "Socket recv failed while polling",
    "remote process exited or there was a network error",
    "ncclRemoteError",
    "ncclInternalError",
    "NCCL failure",
    "NCCL error",
    "Failed to execute operation",
    "Error encountered progressing operation",
    "Proxy Call to rank",
    "Could not receive type from localRank",
    "socket progress error",
    "Accept failed",
    "communicator encountered a fatal error",
  ],
  harmless: [
    {
      says: ["NCCL INFO dlvsym failed on", "NCCL INFO*ibv_set_ece", "NCCL INFO*ibv_query_ece"],
      because: "NCCL asks libibverbs for optional features, and does without them.",
    },
    {
      says: [
        "NET/Plugin*No plugin found",
        "NET/Plugin*Failed to find",
        "NET/Plugin*Could not find",
        "Plugin load*returned",
        "TUNER/Plugin*Failed to find",
        "PROFILER/Plugin*Could not find",
      ],
      because: "Plug-ins are optional. NCCL has its own transports.",
    },
    { says: ["Failed to open libmlx5.so"], because: "NCCL needs libmlx5 only for optional features." },
    {
      says: [
        "NUMA auto balancing enabled",
        'Missing "amd_iommu=on"',
        'Missing "HSA_FORCE_FINE_GRAIN_PCIE=1"',
        "NCCL WARN*is being ignored",
        "is greater than the maximum allowed, setting",
        "NCCL WARN*is deprecated",
        "NCCL INFO Could not find real path of",
      ],
      because: "It is advice, and the job goes on.",
    },
  ],
  clues: [
    {
      says: [
        "NCCL_IB_GID_INDEX set by environment",
        "NCCL_IB_ADDR_RANGE set by environment",
        "NCCL_IB_ROCE_VERSION_NUM set by environment",
      ],
      favours: ["gid-mismatch"],
    },
  ],
  choices: [
    { topic: "nccl-sockets", says: ["NET/Socket : Using "], value: /^./g },
    { topic: "nccl-sockets", says: ["via NET/Socket"], once: true, value: /^./g },
    { topic: "nccl-devices", says: ["NET/IB : Using", "NET/IB: Using"], value: /\b[\w-]{1,64}:\d\/\w{1,8}/g },
    { topic: "nccl-network", says: ["NCCL INFO Using network ", "INFO Using internal Network "], value: /^\w{1,32}/g },
    { topic: "nccl-version", says: ["NCCL INFO NCCL version "], value: /^[\d.]{1,16}/g },
    { topic: "nccl-nodes", says: [" nNodes "], value: /^\d{1,6}/g },
    {
      topic: "nccl-bootstrap",
      says: ["Bootstrap : Using ", "Bootstrap: Using "],
      value: /(?<=^(?:\[0\])?)[\w.-]{1,32}(?=:)/g,
    },
  ],
  errors: ["NCCL WARN", " WARN NET/", " WARN Call to "],
};
