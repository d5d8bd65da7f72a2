import type { Library } from "../signature.js";
import { RETRY_EXCEEDED } from "../statuses.js";

/** uDAPL, and HP-MPI and Platform MPI above it. */
export const dapl: Library = {
  name: "uDAPL",
  debug: "DAPL_DBG_TYPE=0xffff",
  calls: {
    ibv_query_gid: ["open_hca: query GID ERR"],
    rdma_resolve_addr: ["rdma_resolve_addr ERR"],
    rdma_connect: ["rdma_resolve_route ERR", "rdma_connect ERR"],
    connect: ["CONN_PENDING: *ERR", "dapl_connect_socket RET"],

    rdma_create_id: ["open_hca: ERR - RDMA channel", "open_hca: rdma_create ERR"],
    ibv_open_device: ["open_hca: dev open failed"],
    ibv_modify_qp: ["DAPL ERR modify_qp", "QPS_RTR ERR", "modify_qp_state: ERR", "modify_ud_qp*: ERR"],

    ibv_reg_mr: ["DAPL ERR reg_mr"],
    ibv_create_qp: ["DAPL ERR create_qp", "qp_alloc ERR"],
    ibv_create_cq: ["DAPL ERR create_cq"],
  },
  completions: ["DTO completion ERR: status {status}", "DTO completion ERROR: {status}"],
  faults: [
    {
      possible: ["subnet-mismatch", "rdma-cm-no-address", "dapl-provider-mismatch", "port-down"],
      means: "uDAPL could not resolve the peer's IP address to an RDMA port.",
      blamesPeer: true,
      says: [
        "dapl_cma_active: CM ADDR ERROR*DST {peer}",
        "dapl_cma_active: ARP_ERR",
        "dapl_cma_active: PATH_RECORD_ERR",
      ],
    },

    {
      ...RETRY_EXCEEDED,
      possible: ["dapl-provider-mismatch", "subnet-mismatch", "link-degraded"],
      means: "A uDAPL connection request got no answer.",
      says: [
        "dapl_cma_active*_ERR",
        "CM_REQ retries exhausted",
        "CM_REPLY: RETRIES EXHAUSTED",
        "ACTIVE: CM_REQ REJECTED",
        "non-user CR REJECT",
        "dapl_cma_active: non-consumer REJ",
        "CM_REQ: RETRIES EXHAUSTED",
        "DAT_CONNECTION_EVENT_UNREACHABLE",
        "DAT_CONNECTION_EVENT_NON_PEER_REJECTED",
        "DAT_CONNECTION_EVENT_TIMED_OUT",
      ],
    },
    {
      possible: ["transport-unavailable", "no-rdma-device", "dapl-provider-mismatch"],
      means: "HP-MPI could not start the interconnect that was demanded.",
      says: ["Can't initialize RDMA device", "MPI BUG: Cannot initialize RDMA protocol"],
    },
    { likely: ["port-down"], means: "HP-MPI found no ACTIVE port.", says: ["didn't find active interface/port"] },
    {
      likely: ["subnet-mismatch"],
      means: "The ports have different subnet prefixes.",
      says: ["do not have the same subnet_prefix"],
    },
  ],
  warnings: [
    {
      likely: ["dapl-provider-mismatch", "transport-unavailable", "provider-missing"],
      means: "The entry is not in this host's dat.conf, or its library does not load.",
      says: [
        "DAT_PROVIDER_NOT_FOUND",
        "DAT_NAME_NOT_REGISTERED",
        "provider information for IA name*not found",
        "corrupt dat.conf entry",
        "DAT Registry: ERROR parsing",
        "DAT: library load failure",
        "DAT Registry: *bad filename",
        "cannot open dynamic library libdat",
        "libdat*cannot open shared object",
      ],
    },
    {
      possible: ["rdma-cm-no-address", "dapl-provider-mismatch", "no-rdma-device"],
      means: "The interface of a dat.conf entry has no IP address, so this host goes on to another entry.",
      says: ["open_hca: getaddr_netdev ERROR", "open_hca: rdma_bind ERR"],
    },
    {
      possible: ["dapl-provider-mismatch", "device-missing", "no-rdma-device"],
      means: "A dat.conf entry names a device that this host lacks.",
      says: ["open_hca: device {device}*not found"],
    },
    {
      possible: ["port-down", "dapl-provider-mismatch"],
      means: "The port of a dat.conf entry is not ACTIVE.",
      says: ["open_hca: get lid ERR", "open_hca*port*not active"],
    },
  ],
  fallout: ["MPI Application rank*exited before MPI_Finalize", "MPI Application rank*killed before MPI_Finalize"],
  symptoms: [
    {
      possible: ["rdma-cm-no-address", "dapl-provider-mismatch", "subnet-mismatch"],
      means: "The address of a dat.conf entry, or of the peer, leads to no RDMA port.",
      says: ["DAT_INVALID_ADDRESS"],
    },
    {
      possible: ["memlock-limit", "resource-exhausted", "dapl-provider-mismatch"],
      means: "uDAPL ran out of locked memory or of queues.",
      says: ["DAT_INSUFFICIENT_RESOURCES"],
    },
  ],
  errors: ["DAPL ERR ", "DAT_INTERNAL_ERROR"],
};
