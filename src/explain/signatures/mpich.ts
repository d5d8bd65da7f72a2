import type { Library } from "../signature.js";

/** Also the error stacks of the libraries built on MPICH: Intel MPI, MVAPICH and Cray's. */
export const mpich: Library = {
  name: "MPICH",
  debug: "MPIR_CVAR_DEBUG_SUMMARY=1",
  calls: {
    fi_getinfo: [
      "OFI addrinfo() failed",
      "OFI fi_getinfo() failed",
      "OFI fi_getinfo() failure",
      "OFI call getinfo failed",
      "OFI getinfo failed",
    ],
    ibv_reg_mr: ["OFI memory registration failed", "OFI call mr_reg failed"],
    connect: [
      "Communication error with rank {peerRank}*Connection refused",
      "Communication error with rank*No route to host",
      "Communication error with rank*timed out",
      "unable to connect to rank {peerRank}*using business card",
      "unable to connect to*exhausted all endpoints",
      "MPIDU_Socki_handle_connect*connection failure",
      "unable to establish connection to rank {peerRank}",
    ],
    shm_open: ["unable to allocate shared memory", "MPIDU_shm_seg_commit*failed", "MPIDU_Init_shm*failed"],
  },
  faults: [
    {
      likely: ["bootstrap-interface", "launcher-failure"],
      means: "The host's own name does not resolve to an address.",
      fix: "Put the host's name in /etc/hosts or DNS.",
      says: ["gethostbyname failed", "GetSockInterfaceAddr*fail", "The network interface*not found"],
    },
    {
      likely: ["transport-unavailable", "no-rdma-device"],
      means: "The network module or provider that was asked for is not there.",
      says: [
        "Unable to find a network module",

        "No valid libfabric provider",
        "OFI Provider name does not match",
        "Invalid netmod",
      ],
    },
    {
      likely: ["transport-unavailable", "gpudirect-unavailable"],
      means: "GPU support was asked for, but the program is not linked with it.",
      says: ["GPU_SUPPORT_ENABLED is requested, but GTL library is not linked"],
    },
    {
      possible: ["port-down", "device-missing"],
      means: "The hosts have different numbers of usable adapters.",
      says: ["different number of NICs"],
    },
    {
      likely: ["memlock-limit", "resource-exhausted", "transport-unavailable"],
      means: "An endpoint could not be opened for want of locked memory.",
      says: ["OFI*failed*Cannot allocate memory"],
    },
    {
      likely: ["resource-exhausted", "memlock-limit"],
      means: "The adapter has no endpoints left.",
      says: ["OFI*failed*No space left on device", "OFI*failed*Device or resource busy"],
    },
  ],
  endings: [
    {
      likely: ["not-fabric", "version-mismatch"],
      means: "The program called MPI wrongly, or was built for another MPI.",
      says: [
        "Message truncated, error stack",
        "Invalid rank has value",
        "Invalid communicator",
        "Invalid datatype",
        "Invalid MPI_Op",
        "Invalid MPI_Request",
        "Invalid root (value given",
        "Invalid count, error stack",
        "Null pointer in parameter",
        "memcpy argument memory ranges overlap",
        "Invalid tag, value is",
        "Negative count, value is",
        "Null buffer pointer",
        "Invalid buffer pointer",
        "Buffers must not be aliased",
        "Attempting to use an MPI routine",
        "Too many communicators",
        "bytes received but buffer size is",
      ],
    },
    { possible: ["not-fabric"], means: "The program gave up.", says: ["application called MPI_Abort("] },
  ],
  symptoms: [
    {
      possible: ["bootstrap-interface", "not-fabric", "launcher-failure"],
      means: "A check failed in the TCP code, as when a host's name resolves to a wrong address.",
      says: ["Assertion failed in file*socksm.c"],
    },

    {
      possible: ["shm-too-small", "not-fabric", "version-mismatch"],
      means: "A check failed in the shared-memory code, as when /dev/shm is full.",
      says: ["Assertion failed in file*_shm"],
    },

    {
      possible: ["bootstrap-interface", "not-fabric", "launcher-failure"],
      means: "A TCP connection to a rank failed: its address is wrong, or it died.",
      blamesPeer: true,
      says: ["Communication error with rank {peerRank}", "MPID_nem_tcp_connpoll*Communication error"],
    },
    {
      possible: ["not-fabric", "version-mismatch", "shm-too-small"],
      means: "One of the MPI library's own checks failed.",
      says: ["Assertion failed in file"],
    },
    {
      possible: ["transport-unavailable", "resource-exhausted", "version-mismatch", "no-rdma-device", "memlock-limit"],
      means: "libfabric could not open the device or an endpoint.",
      says: [
        "OFI endpoint open failed",
        "OFI EP enable failed",
        "OFI fi_open domain failed",
        "OFI fi_open domain failure",
        "OFI fi_fabric failure",
        "OFI fi_fabric failed",
        "OFI call domain failed",
        "OFI resource bind failed",
        "OFI call ep_enable failed",

        "OFI event queue create failure",
      ],
    },
    {
      possible: ["transport-unavailable", "subnet-mismatch", "bootstrap-interface"],
      means: "libfabric rejected a peer's address, as when hosts use different providers or networks.",
      says: ["OFI get address vector map failed", "OFI address vector insert failed"],
    },
    {
      possible: ["not-fabric", "subnet-mismatch", "link-degraded", "bootstrap-interface"],
      means: "A transfer failed under libfabric.",
      says: ["OFI poll failed", "OFI tagged*failed", "OFI call*failed"],
    },
    {
      possible: ["transport-unavailable", "no-rdma-device", "launcher-failure"],
      vague: true,
      means: "MPI_Init failed, and the reason is not in these lines.",
      says: ["Fatal error in*_Init", "channel initialization failed"],
    },
    {
      possible: ["port-down", "no-rdma-device", "link-layer-mismatch", "launcher-failure"],
      means: "The backtrace is inside MPI_Init: start-up waits for a peer, or failed and hangs while it aborts.",
      says: [" in PMPI_Init", " in MPID_Init", " in MPIDI_CH3_Init"],
    },
  ],
  errors: ["Fatal error in*error stack", "ucx function returned with failed status"],
  notices: [
    {
      likely: ["unknown-variable"],
      means: "This MPICH no longer reads a setting.",
      says: ["MPIR_CVAR_*is no longer supported"],
    },
  ],
};
