import { describe, expect, test } from "vitest";
import { causesIn, explainLog, lead } from "./support.js";

const ofi = (step, reason) => `open_it(12): OFI ${step} failed (ofi_init.c:12:open_it:${reason})`;

test.each([
  ["device-missing", "IB device 'mlx5_7' wasn't found"],
  ["device-missing", "a1.900Invalid Device Unit ID 3 (1 units found)"],
  ["no-subnet-manager", "a1.900Can't get HFI LID in psm2_ep_open: is SMA running?"],
  ["unsupported-adapter", " Link layer on port 2 is Unknown"],
  ["unsupported-adapter", "Please re-configure the library with the '--with-device=ch3:psm' configure option"],
  [
    "unsupported-adapter",
    "[a1:77] 3 more processes have sent help message help-mpi-btl-openib.txt / no device params found",
  ],
  ["rdma-cm-no-address", "It appears that an OpenFabrics device does not have an IP address"],
  ["subnet-mismatch", "cma event RDMA_CM_EVENT_ADDR_ERROR, error -110"],
  ["subnet-mismatch", "a1:rank2.heat: Failed to modify RC QP to RTR on irdma1: Connection timed out"],
  ["subnet-mismatch", "heat: Rank 0:3: MPI_Wait: ibv_poll_cq(): bad status 12"],
  ["memlock-limit", "a1:UCM:4d2:9f00: 70 us(70 us): UCM: CM service: ERR ibv_mr rbuf (Cannot allocate memory)"],
  ["mtu-mismatch", "Requested size larger than port MTU (1024)"],
  ["transport-unavailable", ofi("event counter create", "Function not implemented")],
  ["bootstrap-interface", ofi("tagged inject", "No route to host")],
  ["launcher-failure", "[cli_2]: write_line error; fd=7 buf=:cmd=init pmi_version=1 pmi_subversion=1"],
  ["launcher-failure", "Assertion failed in file src/util/mpir_nodemap.c at line 40: rank < size"],
  ["version-mismatch", "[proxy:0:1@a2] parse_it (pmip_utils.c:9): UI version string does not match proxy version"],
  ["version-mismatch", "Fatal error in PMPI_Comm_rank: Invalid communicator, error stack:"],
  ["version-mismatch", "An error occurred while trying to map in the address of a function."],
  ["shm-too-small", "open_it(4): ucx function returned with failed status(ucx_init.c 4 open_it Out of memory)"],
  ["unsupported-adapter", "make_qp: failed on ibv_cmd_create_qp with 95"],
  ["bootstrap-interface", '[a1][[7,1],0][btl_tcp_component.c:700:create_instances] invalid interface "eth7"'],
  ["memlock-limit", "[a1][[7,1],0][btl_openib_connect_sl.c:90:init_ud] error registering memory region, errno says"],
  ["gid-mismatch", "store: ibv_exp_query_gid_attr failed for gid 5"],
  ["gpudirect-unavailable", "store: ibv_reg_mr failed (error code: 14)"],
  ["launcher-failure", "check_it(7): Invalid rank has value 3 but must be nonnegative and less than 1"],
  ["not-fabric", "check_it(7): Invalid rank has value 16 but must be nonnegative and less than 16"],
  ["launcher-failure", "MPID_Init(9): PMIx init failed: 3"],
  ["launcher-failure", "[a1:77] OPAL ERROR: Unreachable in file ext2x_client.c at line 9"],
  ["launcher-failure", "srun: error: timeout waiting for task launch, started 6 of 8 tasks"],
  ["gid-mismatch", "store: no usable GID on mlx5_4"],
  ["not-fabric", " Parser function exited with Error"],
  ["version-mismatch", "  opal_shmem_base_select failed"],
  ["version-mismatch", '[a1:77] ras "old" uses an MCA interface that is not recognized (component MCA v1.0.0)'],
  ["launcher-failure", "bash: line 1: prte: command not found"],
  ["launcher-failure", 'ERROR: The "map-by" command line option was listed more than once on the command line.'],
  ["unsupported-adapter", "a1:rank3.heat: Unable to initialize verbs NIC /sys/class/infiniband/mana_2 (unit 2:0)"],
])("%s: %s", (cause, line) => {
  expect(lead([line]).cause).toBe(cause);
});

test.each([
  "[a1][[7,1],0][btl_openib_component.c:600:init_one_port] looking for mlx5_4:1 GID index 2",
  "[a1][[7,1],0][btl_openib_component.c:900:setup_qps] srq: rd_num is 64 rd_low is 48 srq_limit is 4",
  "[a1:77] mca_base_component_repository_open: unable to open mca_ras_tm: libtorque.so.2: no such file (ignored)",
  "[a1:77] 7 more processes have sent help message help-mpi-btl-openib.txt / ib port not selected",
  "[a1:77] mtl_ofi_component.c:700: EFA specific fi_getinfo(): No data available",
  "+ mpirun --mca btl_tcp_if_include eth0 --mca btl_openib_allow_ib 1 ./heat [2] failed_cases.txt",
  "test_ibv_devices ... ok (0 failures)",
  "MPI_ERR_COMM=5",
  "profiler: one sample failed: Device or resource busy",
])("no diagnosis for %s", (line) => {
  expect(causesIn([line])).toEqual([]);
});

test("an abort that finds no launcher to tell is not the launcher's fault", () => {
  const log = [ofi("endpoint open", "Invalid argument"), "[unset]: write_line error; fd=-1 buf=:cmd=abort exitcode=9"];
  expect(causesIn(log)).not.toContain("launcher-failure");
});

test("perftest's refused queue pair points at the adapter, since its memory was already registered", () => {
  expect(lead(["Unable to create QP.", "Failed to create QP."]).cause).toBe("unsupported-adapter");
});

test("PSM3 on a virtual interface is not taken for a lack of locked memory", () => {
  const log = ["a1:rank0.heat: Failed to get veth3 (unit 2) cpu set", ofi("endpoint open", "Cannot allocate memory")];
  expect(lead(log).cause).toBe("transport-unavailable");
});

test("Intel MPI's transfer errors name the peer", () => {
  const line =
    "[2:a1] Intel MPI fatal error: ofa-v2-ib0 DTO operation posted for [9:a2] completed with error. status=0x8.";
  expect(lead([line]).hosts).toEqual(["a2"]);
});

test("the error below a help text picks among its causes", () => {
  const refusal = (reason) => ["Failed to create a queue pair (QP):", "Hostname: a1", `Error:    ${reason}`];
  expect(lead(refusal("Operation not supported")).cause).toBe("unsupported-adapter");
  expect(lead(refusal("Cannot allocate memory")).cause).toBe("memlock-limit");
});

describe.each([
  ["no-rdma-device", "[[7,1],0]: A high-performance Open MPI point-to-point messaging module"],
  ["rdma-cm-no-address", "No OpenFabrics connection schemes reported that they were able to be"],
])("Open MPI's routine warning of %s", (cause, warning) => {
  test("is no error by itself", () => {
    expect(explainLog([warning]).diagnoses[0]).toMatchObject({ cause, severity: "warning" });
  });

  test("is not blamed for the program's abort", () => {
    expect(lead([warning, "MPI_ABORT was invoked on rank 4 in communicator MPI_COMM_WORLD"]).cause).toBe("not-fabric");
  });

  test("says why ranks cannot reach each other", () => {
    expect(lead([warning, "At least one pair of MPI processes are unable to reach each other"]).cause).toBe(cause);
  });
});

test("an MPICH error without its stack is a failure of which nothing is sure", () => {
  expect(lead(["Abort(7) on node 3: Fatal error in internal_Bcast: Other MPI error"]).confidence).toBe("possible");
});
