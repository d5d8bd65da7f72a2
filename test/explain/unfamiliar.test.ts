import { describe, expect, test } from "vitest";
import { causesIn, explainLog, lead, nccl, retryExceeded, ucx } from "./support.js";

describe("an error that no phrase knows", () => {
  test.each([
    ["pkey-mismatch", "the pkey table of mlx5_4 changed"],
    ["gid-mismatch", "cannot map gid 5 to a route: Invalid argument"],
    ["shm-too-small", "could not grow the shared memory ring: Cannot allocate memory"],
    ["resource-exhausted", "too many lanes for one worker"],
    ["unsupported-adapter", "this card does not support striding"],
    ["port-down", "port 2 of mlx5_4 went down"],
    ["memlock-limit", "the limit check gave: Cannot allocate memory"],
  ])("is possibly %s: %s", (cause, words) => {
    expect(lead([ucx("a1", `ERROR ${words}`)])).toMatchObject({ cause, confidence: "possible" });
  });

  test.each(["Could not create the send completion queue", "cannot create a new queue pair"])(
    "names a call in words: %s",
    (words) => {
      expect(lead([`${words}: Cannot allocate memory`])).toMatchObject({
        cause: "memlock-limit",
        confidence: "likely",
      });
    },
  );
});

describe("wrapped lines", () => {
  test.each([
    ["by mail", "> ", "Permission", "denied"],
    ["by a terminal", "", "Permis", "sion denied"],
  ])("an errno that was broken %s", (_, quote, head, tail) => {
    const log = [quote + ucx("a1", `ERROR ibv_open_device(mlx5_4) failed: ${head}`), quote + tail];
    expect(lead(log).lines[0].event.errno).toBe("EACCES");
  });

  test("a phrase that was broken after the mark of an error", () => {
    const log = [`> ${nccl("a1", "bootstrap.cc:40 NCCL WARN Bootstrap : no socket")}`, "> interface found"];
    expect(lead(log)).toMatchObject({ cause: "bootstrap-interface", confidence: "certain" });
  });

  test("another process's message lends no errno", () => {
    const log = [nccl("a1", "misc/ibvwrap.cc:90 NCCL WARN Call to ibv_create_cq failed"), "[a2:7] Permission denied"];
    expect(lead(log).lines[0].event.errno).toBeUndefined();
  });
});

describe("ranking", () => {
  test("a summary gives way to a later line that says more", () => {
    const log = ["Fatal error in MPI_Init: Other MPI error, error stack:", "fence(31): PMI_Barrier returned -1"];
    expect(lead(log).cause).toBe("launcher-failure");
  });

  test("a symptom's errno picks among its candidates", () => {
    const log = [nccl("a1", "NCCL WARN NET/OFI Couldn't open CQ. RC: -12, ERROR: Cannot allocate memory")];
    expect(lead(log).cause).toBe("memlock-limit");
  });

  test("a timeout on InfiniBand suggests a partition before a GID", () => {
    const log = [nccl("a1", "NCCL INFO NET/IB : Using [0]mlx5_4:1/IB"), retryExceeded("a1", "10.4.0.9")];
    expect(causesIn(log).slice(0, 3).sort()).toEqual(["link-degraded", "pkey-mismatch", "subnet-mismatch"]);
  });

  test("Gloo on a loopback address", () => {
    const log = ["RuntimeError: [gloo/transport/tcp/pair.cc:1] connect [127.0.1.1]:4000: Connection refused"];
    expect(lead(log)).toMatchObject({
      cause: "bootstrap-interface",
      fix: expect.stringContaining("GLOO_SOCKET_IFNAME"),
    });
  });

  test.each([
    "[mpiexec@a1] HYDU_parse_hostfile (args.c:1): unable to open host file: racks.txt",
    "[mpiexec@a1] HYDU_wind_clock (clock.c:1): unable to wind the clock",
    "CalledProcessError: Command 'ssh a2 true' returned non-zero exit status 255.",
  ])("a launch that failed: %s", (line) => {
    expect(lead([line]).cause).toBe("launcher-failure");
  });

  test("a path that NCCL misses matters only as a warning", () => {
    const words = "Could not find real path of /sys/class/pci_bus/0000:77";
    expect(causesIn([nccl("a1", `NCCL INFO ${words}`)])).toEqual([]);
    expect(causesIn([nccl("a1", `graph/xml.cc:1 NCCL WARN ${words}`)])).not.toEqual([]);
  });

  test("a full disk is not shared memory", () => {
    expect(causesIn(["checkpoint: posix_fallocate failed: No space left on device"])).toEqual([]);
  });

  test("UCX does without RDMA CM", () => {
    const report = explainLog([ucx("a1", "DIAG  rdma_create_event_channel failed: No such device")]);
    expect(report).toMatchObject({ diagnoses: [], harmless: [{ line: 1 }] });
  });
});

test.each([
  "NCCL operation ncclSend(buffer) failed: internal error",
  "NcclError: NCCL_ERROR_SYSTEM_ERROR",
  nccl("a1", "NCCL INFO group.cc:60 -> 2 [Async thread]"),
  "# Out of bounds values : 16 FAILED",
  "MPI.Exception: MPI_ERR_INTERN: internal error",
  "[a1][[7,1],0][btl_base_am_rdma.c:90:process] this BTL is not compatible with that one",
  "MPI.Exception: Other MPI error, error stack:",
  "rdma_accept: Invalid argument",
  "poll CQ failed -2",
])("a failure that says little still gets candidates: %s", (line) => {
  expect(lead([line])).toMatchObject({ severity: "error", confidence: "possible" });
});

test("the number in an unknown error about a completion is no errno", () => {
  expect(causesIn([nccl("a1", "NCCL WARN bad completion, error 12")])).not.toContain("memlock-limit");
});
