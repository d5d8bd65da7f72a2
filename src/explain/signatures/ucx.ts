import type { Library } from "../signature.js";
import { INFINIBAND_PATH_CAUSES, RETRY_EXCEEDED } from "../statuses.js";

export const ucx: Library = {
  name: "UCX",
  debug: "UCX_LOG_LEVEL=info",
  chatter: ["UCX DEBUG", "UCX TRACE"],
  fixes: {
    "device-missing": "Set UCX_NET_DEVICES to a device:port that every host has, or leave it unset.",
    "subnet-mismatch": "Set UCX_NET_DEVICES on each host to ports of one network. `wireup plan` works out the values.",
    "gid-mismatch": "Unset UCX_IB_GID_INDEX, or set it to an index that holds a RoCE v2 address on every host.",
    "transport-unavailable":
      "Loosen UCX_TLS and UCX_NET_DEVICES, or use a UCX built with these transports (`ucx_info -d` lists them).",
    "bootstrap-interface": "Keep UCX off interfaces that do not reach the other hosts, with UCX_NET_DEVICES.",
    "resource-exhausted": "Use DC or UD in place of RC (UCX_TLS=dc,sm,self), or run fewer ranks on a host.",
  },
  calls: {
    ibv_create_qp: [
      "failed to create*QP*failed:",
      "failed to create RC QP",
      "failed to create UD QP",
      "failed to create DCI",
      "failed to create DCT",
      "failed to create a dummy ud qp",
      "mlx5dv_devx_obj_create(XRQ) failed",
      "mlx5dv_devx_obj_create(QP) failed",
      "mlx5dv_devx_obj_create(DCT) failed",
      "mlx5dv_devx_obj_create(RMP) failed",
      "mlx5dv_devx_alloc_uar*failed",
    ],
    ibv_open_device: ["mlx5dv_open_device*failed"],
    ibv_query_device: [
      "mlx5dv_devx_general_cmd*failed",
      "mlx5dv_devx_create_event_channel*failed",
      "mlx5dv_init_obj*failed",
    ],
    ibv_create_cq: ["mlx5dv_devx_obj_create(CQ) failed", "mlx5dv_create_cq*failed"],
    ibv_modify_qp: [
      "error modifying QP to",
      "mlx5dv_devx_obj_modify*failed",
      "Failed to modify UD QP",

      "mlx5dv_devx_qp_modify*failed",
      "mlx5 connect on*failed",
    ],
    ibv_reg_mr: [
      "mlx5dv_devx_umem_reg*failed",
      "failed to register address*host",
      "failed to register*on md",
      "failed to register region",
      "failed to register user buffer",
    ],
    connect: ["connect(fd=*dest_addr={peer}*failed"],
    bind: ["bind(fd=*failed"],
    shm_open: ["shmget(*failed", "shm_open(*failed", "shmat(*failed"],
  },
  completions: ["synd 0x", "send completion with error", "receive completion*with error", "Error CQE"],
  asyncEvents: ["IB Async event on {device}"],
  faults: [
    {
      likely: ["resource-exhausted", "not-fabric", "memlock-limit"],
      means: "The process ran out of memory, or of memory mappings (vm.max_map_count).",
      says: ["UCX ERROR mmap(*Cannot allocate memory"],
    },

    {
      likely: ["transport-unavailable", "unknown-variable"],
      means: "UCX_TLS leaves no transport.",
      says: ["The TLs list is empty", "No transports selected to"],
    },

    {
      likely: ["unsupported-adapter", "transport-unavailable", "version-mismatch"],
      means: "A setting demands a feature that the adapter or driver lacks.",
      says: ["DEVX requested but not supported", "cannot set ECE value to"],
    },

    {
      possible: ["mixed-adapters", "subnet-mismatch", "version-mismatch"],
      means: "The two ends chose different lanes, as when their ports differ.",
      fix: "Name one port in UCX_NET_DEVICES.",
      says: ["endpoint reconfiguration not supported"],
    },

    {
      likely: ["resource-exhausted", "mixed-adapters", "version-mismatch"],
      means: "The hosts differ in more ways than this UCX can keep apart.",
      fix: "Use a newer UCX, or the same devices on every host.",
      says: ["too many ep configurations", "too many rkey configurations"],
    },

    {
      possible: ["version-mismatch", "unsupported-adapter", "resource-exhausted"],
      means: "The driver or firmware refused an optional feature of the adapter.",
      says: [
        "Failed to create TM XRQ",
        "ibv_exp_create_dct*failed",
        "ibv_exp_create_res_domain*failed",
        "ibv_exp_query_intf*failed",
        "ibv_alloc_dm*failed",
        "ibv_exp_alloc_dm*failed",
      ],
    },

    {
      likely: ["resource-exhausted", "memlock-limit"],
      means: "The adapter has no room for another queue pair. A low locked-memory limit would have stopped UCX sooner.",
      says: ["UCX ERROR*create*QP*Cannot allocate memory", "mlx5dv_devx_obj_create*Cannot allocate memory"],
    },
    {
      likely: ["resource-exhausted"],
      means: "The host has more devices, or the job more connections, than UCX can hold.",
      fix: "Narrow UCX_NET_DEVICES and UCX_TLS, and raise the open-file limit.",
      says: [
        "exceeded transports/devices limit",
        "unable to create handler for new connection",
        "User-defined limit was reached",
        "the maximal number of files that could be opened",
      ],
    },
    {
      possible: ["rdma-cm-no-address", "transport-unavailable", "bootstrap-interface"],
      means: "No transport of UCX can listen at this address.",
      says: ["none of the available transports can listen"],
    },
    {
      likely: ["not-fabric"],
      means: "The program posted a receive that is shorter than the message.",
      says: ["UCX ERROR*message truncated"],
    },
    {
      possible: ["gpudirect-unavailable", "not-fabric", "version-mismatch"],
      means: "A CUDA call failed inside UCX.",
      says: ["UCX ERROR cuIpc", "UCX ERROR cuMem", "UCX ERROR cuCtx", "UCX ERROR cuda*failed"],
    },
    {
      certain: "memlock-limit",
      means: "Memory could not be pinned, and UCX found the locked-memory limit to be finite.",
      says: ["Cannot allocate memory*Please set max locked memory"],
    },
    {
      likely: ["memlock-limit", "gpudirect-unavailable"],
      means: "A verbs call failed, and UCX found the locked-memory limit to be finite.",
      says: ["Please set max locked memory"],
    },
    {
      likely: ["gpudirect-unavailable", "transport-unavailable", "memlock-limit"],
      means: "GPU memory could not be registered with the adapter.",
      says: [
        "failed to register address*(cuda",
        "failed to register address*(rocm",
        "failed to register address*mem_type bit 0x2",
        "gdr_pin_buffer failed",
        "gdr_map failed",
      ],
    },
    { ...RETRY_EXCEEDED, says: ["Transport retry count exceeded on {device}", "UD endpoint*unhandled timeout error"] },
    {
      likely: ["transport-unavailable", "device-missing", "no-rdma-device"],
      means: "The settings leave UCX no transport at all.",
      says: ["no usable transports/devices", "none of the available components supports it"],
    },
    {
      possible: [
        "transport-unavailable",
        "subnet-mismatch",
        "device-missing",
        "link-layer-mismatch",
        "pkey-mismatch",
        "gid-mismatch",
      ],
      means: "None of the transports that UCX may use reaches the peer.",
      says: [
        "no active messages transport to",
        "no auxiliary transport to",
        "no supported sockaddr auxiliary transports",
        "no remote registered memory access transport",
        "no remote memory access transport",
        "no remote allocated memory access transport",
        "no atomic*transport to",
        "no copy across memory types transport",
      ],
    },
    {
      likely: ["transport-unavailable", "gpudirect-unavailable"],
      means: "UCX has no protocol for this kind of memory, as when it was built without CUDA or ROCm.",
      says: [
        "cannot find remote protocol for",
        "UCX CUDA support was not found",
        "VRAM memory is detected as host",
        "cannot copy memory between",
      ],
    },
    {
      likely: ["transport-unavailable", "device-permission", "not-fabric"],
      means: "Ranks on one host may not read each other's memory, as in separate containers.",
      fix: "Leave out that transport (UCX_TLS=^cma, or UCX_POSIX_USE_PROC_LINK=n), or let the ranks share namespaces and ptrace.",
      says: [
        "process_vm_readv*Operation not permitted",
        "process_vm_writev*Operation not permitted",
        "open(file_name=/proc/*failed",
        "Error returned from open in attach",
      ],
    },
    {
      likely: ["unsupported-adapter", "version-mismatch"],
      means: "This UCX does not know the port's width or speed.",
      says: ["Invalid active_width", "Invalid active_speed", "Invalid active width"],
    },
    {
      likely: ["pkey-mismatch"],
      means: "The port has no usable partition key, or not the one asked for.",
      says: ["Requested pkey*is invalid", "There is no valid pkey", "Unable to find specified pkey"],
    },
    {
      likely: ["gid-mismatch", "rdma-cm-no-address"],
      means: "The port has no usable GID at the index taken.",
      says: [
        "Invalid gid[",
        "Invalid gid index",
        "failed to find a gid",
        "failed to read*gid_attrs",

        "failed to parse gid type",
        "RoCE packet does not contain GRH",
        "UCX ERROR*has no gid",
      ],
    },
    {
      likely: ["mtu-mismatch"],
      means: "The MTU asked for is more than the port offers.",
      says: ["Invalid value for*PATH_MTU", "Invalid MTU value (", "path mtu*is greater than", "path_mtu*exceeds"],
    },
    {
      likely: ["unknown-variable"],
      means: "A UCX setting has a value that this version does not accept.",
      says: ["UCX ERROR Invalid value for"],
    },
    {
      likely: ["shm-too-small"],
      means: "Shared memory is full.",
      says: ["Not enough memory to write total of", "Please check that /dev/shm"],
    },
    {
      likely: ["version-mismatch"],
      means: "UCX's libraries or peers are of different versions.",
      says: [
        "undefined symbol: uc",
        "invalid address version",
        "incompatible client server connection establishment protocol",

        "failed to parse address: number of",
        "UCX ERROR failed to unpack address",
        "UCX ERROR*version mismatch",
      ],
    },
    {
      possible: ["not-fabric", "transport-unavailable", "gpudirect-unavailable", "version-mismatch"],
      means: "A buffer that was passed to UCX is not valid, or is GPU memory that UCX did not recognise.",
      says: ["process_vm_readv*Bad address", "process_vm_writev*Bad address"],
    },
  ],
  warnings: [
    {
      possible: ["device-missing", "port-down", "no-rdma-device", "provider-missing", "gid-mismatch"],
      means: "UCX cannot use a device that it was told to. An absent device and a port that is down read alike.",
      says: [
        "network device {device}*is not available",
        "network devices {device}*are not available",
        "UCX WARN device {device}*not available",
        "UCX WARN devices {device}*not available",
        "-node device {device}*is not available",
        "accelerator device {device}*is not available",
        "device {device}*is not enabled, enable it in UCX_NET_DEVICES",
      ],
    },
    {
      likely: ["transport-unavailable", "no-rdma-device", "provider-missing"],
      means: "UCX does not have a transport that it was told to use.",
      says: ["transport '*is not available", "transports '*are not available"],
    },
    {
      likely: ["version-mismatch"],
      means: "The program was built for a newer UCX than the one it loaded.",
      says: ["UCP API version is incompatible", "UCP version is incompatible"],
    },
  ],
  symptoms: [
    {
      possible: ["not-fabric", "resource-exhausted", "memlock-limit"],
      means: "UCX ran out of ordinary memory.",
      says: ["failed to allocate address list", "ucp_ep_create*Out of memory"],
    },
    {
      possible: ["transport-unavailable", "subnet-mismatch", "bootstrap-interface"],
      vague: true,
      means: "UCX found no way to a peer.",
      says: ["Destination is unreachable"],
    },
    {
      possible: ["subnet-mismatch", "link-degraded", "gid-mismatch", "not-fabric"],
      means: "A peer stopped answering UCX.",
      says: ["Endpoint timeout"],
    },
    {
      possible: ["memlock-limit", "shm-too-small", "resource-exhausted"],
      means: "UCX could not get memory for its buffers.",
      says: ["Failed to allocate memory pool", "UCX ERROR failed to allocate"],
    },
    {
      possible: ["resource-exhausted", "memlock-limit", "unsupported-adapter"],
      vague: true,
      means: "UCX could not open a transport.",
      says: ["uct_iface_open(*failed", "failed to query interface", "Failed to create UCP worker"],
    },
    {
      possible: ["not-fabric", "version-mismatch", "unsupported-adapter"],
      means: "One of UCX's own checks failed.",
      says: ["Assertion `*' failed"],
    },
  ],
  notices: [
    {
      likely: ["unknown-variable"],
      means: "UCX does not read a variable that is set.",
      says: [
        "unused env variable",
        "unused environment variable",
        "UCX WARN*is deprecated",
        "UCX WARN invalid configuration",
      ],
    },
    {
      likely: ["gpudirect-unavailable"],
      means: "UCX was asked for GPUDirect RDMA, which is not there.",
      says: ["Couldn't enable GPUDirect RDMA"],
    },
  ],
  fallout: [
    "Connection reset by remote peer",
    "error handling callback was invoked",
    "Endpoint is not connected",
    "process_vm_readv*No such process",
  ],
  harmless: [
    {
      says: ["UCX DIAG rdma_create_event_channel failed", "UCX DIAG failed to open CM on component"],
      because: "UCX goes on with its TCP connection manager.",
    },

    {
      says: [
        "was not returned to mpool",
        "destroying inuse address",
        "unexpected tag-receive descriptor*was not matched",
        "UCX WARN*was not destroyed",
        "UCX WARN*were not destroyed",
        "UCX WARN*operations were not flushed",
        "UCX WARN*was not purged",
      ],
      because: "The program ended with requests or objects left over.",
    },
    {
      says: ["ibv_fork_init() was disabled or failed"],
      because: "It matters only to programs that fork while they communicate.",
    },
    { says: ["VFS*failed to", "inotify_add_watch*failed"], because: "It concerns only UCX's monitoring interface." },
  ],
  clues: [
    { says: ["/IB (synd"], favours: INFINIBAND_PATH_CAUSES },

    { says: ["GPUDirect RDMA is disabled"], favours: ["gpudirect-unavailable"] },
    { says: ["is not active (state:"], favours: ["port-down"] },
    { says: ["different subnet prefix", "is not routable", "subnet local*remote"], favours: ["subnet-mismatch"] },
    {
      says: ["different RoCE versions", "different IP versions", "different address families"],
      favours: ["gid-mismatch"],
    },
    { says: ["link layers differ"], favours: ["link-layer-mismatch"] },
    {
      says: ["different pkey", "both local and remote pkeys", "pkey local 0x", "partial member pkey"],
      favours: ["pkey-mismatch"],
    },
  ],
  choices: [
    {
      topic: "ucx-lanes",
      says: ["ep_cfg[", "inter-node cfg#"],
      value: /\b(?:tcp|srd|sysv|posix|self|[a-z]{2,3}_(?:verbs|mlx5))\/[\w.:-]{1,64}/g,
    },
  ],
  errors: ["UCX ERROR", ".c:* Fatal: "],
};
